/* Hot vector loops were built for the oldest processors of their kind, and ran on a wider one. Half
 * of the widest is no fault: compilers choose 256 bits where there are 512, to keep the clock up.
 */
#include "host/advice/loops/hot_work.h"

#define LEAST_SHARE 0.5
#define LEAST_TRIPS 8

/* Where the arrays' addresses are unknown, it may be a pair of numbers that is packed, not a loop.
 */
static bool is_narrow(const hd_loop *loop)
{
    return loop->mix.is_baseline && 2 * loop->mix.packed > loop->mix.floating &&
           loop->mix.vector_bits < loop->processor_bits && hd_loop_suits_vectors(loop, LEAST_TRIPS);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_hot_work work = hd_hot_loops(facts, is_narrow);
    if (!hd_hot_work_matters(facts, &work, LEAST_SHARE))
        return true;
    const hd_loop *loop = work.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding = hd_advise_at_loop(facts, advice, HD_FINDING_BUILD,
                                            HD_CAUSE_NARROW_INSTRUCTIONS, loop, &function, error);
    if (!finding)
        return false;
    hd_finding_say(
        finding,
        "Narrow instructions: %s uses vectors of %u bits, on a processor that has %u.\n%s %s.",
        function, loop->mix.vector_bits, loop->processor_bits,
        work.count > 1 ? "Such loops take" : "That loop takes",
        hd_hot_work_words(facts, &work).text);
    finding->cure =
        g_strdup("Compile with `-march=native`, on the kind of node that runs the job.");
    return true;
}

const hd_rule hd_rule_narrow = {judge};
