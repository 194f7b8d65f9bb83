/* An inner loop takes a few bytes from each of very many cache lines. */
#include "host/advice/loops/hot_work.h"
#include "host/advice/place_times.h"

/* A smaller stride is more likely the size of a structure than of a row. */
#define SHORTEST_ROW_BYTES 512

static bool is_strided(const hd_loop *loop)
{
    return loop->pattern.stride_is_hot;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_hot_work work = hd_hot_loops(facts, is_strided);
    if (!hd_hot_work_matters(facts, &work, HD_HOT_SHARE))
        return true;
    const hd_loop *loop = work.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding =
        hd_advise_at_loop(facts, advice, HD_FINDING_LOOP, HD_CAUSE_STRIDED, loop, &function, error);
    if (!finding)
        return false;
    hd_finding_say(
        finding,
        "Strided loop: the inner loop of %s steps %s%s bytes at a time, and uses little "
        "of each cache line.\n"
        "%s %s.",
        function, loop->pattern.stride_is_mean ? "about " : "", hd_count(loop->pattern.stride).text,
        work.count > 1 ? "Such loops take" : "It takes", hd_hot_work_words(facts, &work).text);
    finding->cure =
        loop->pattern.stride < SHORTEST_ROW_BYTES
            ? g_strdup("Keep what this loop uses in an array of its own, or swap the loops if it "
                       "runs across rows.")
            : g_strdup_printf("Swap the loops, so that the inner one runs over the %s index. If "
                              "arrays cross, as in a "
                              "transpose, work in tiles.",
                              hd_site_is_fortran(facts->paths, loop->site) ? "first" : "last");
    return true;
}

const hd_rule hd_rule_strided = {judge};
