/* Hot loops go through arrays one floating-point number at a time. Only the compiler knows whether
 * they could do better, so the cure is to ask it. Loops that evidently could not are left alone. */
#include "host/advice/loops/hot_work.h"

#define LEAST_SHARE 0.5
#define LEAST_TRIPS 16

static bool is_scalar(const hd_loop *loop)
{
    return loop->mix.floating && !loop->mix.packed && hd_loop_suits_vectors(loop, LEAST_TRIPS);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_hot_work work = hd_hot_loops(facts, is_scalar);
    if (!hd_hot_work_matters(facts, &work, LEAST_SHARE))
        return true;
    const hd_loop *loop = work.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding =
        hd_advise_at_loop(facts, advice, HD_FINDING_LOOP, HD_CAUSE_SCALAR, loop, &function, error);
    if (!finding)
        return false;
    hd_finding_say(finding,
                   "Scalar loop: %s goes through arrays one number at a time, with no vector "
                   "arithmetic.\n%s %s.",
                   function, work.count > 1 ? "Such loops take" : "It takes",
                   hd_hot_work_words(facts, &work).text);
    finding->cure = g_strdup_printf(
        "Compile with `-O3`, and ask the compiler why: `-fopt-info-vec-missed` for GCC, "
        "`-Rpass-analysis=loop-vectorize` for Clang.%s",
        loop->pattern.shape == HD_SHAPE_SUM ? " It reorders a sum only with `omp simd reduction`."
                                            : "");
    return true;
}

const hd_rule hd_rule_scalar = {judge};
