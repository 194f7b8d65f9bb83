/* Much of the arithmetic is on denormal numbers, which many processors handle in microcode. */
#include "host/advice/loops/hot_work.h"
#include "host/advice/place_times.h"

/* A sample sees only some of the operands, so less is asked than usual. */
#define LEAST_SHARE 0.15

/* Denormals come from the data, so they are the user's to cure even in a library. */
static const hd_symptom *denormals_of(G_GNUC_UNUSED const hd_paths *paths,
                                      const hd_hot_function *function)
{
    return &function->denormal;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_hot_work work = hd_hot_symptoms(facts, denormals_of);
    if (!hd_hot_work_matters(facts, &work, LEAST_SHARE))
        return true;
    const hd_hot_function *costliest = work.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding =
        hd_advise_at_site(facts, advice, HD_FINDING_LOOP, HD_CAUSE_DENORMAL,
                          costliest->denormal.site, costliest->hot_site, &function, error);
    if (!finding)
        return false;
    hd_finding_say(
        finding,
        "Denormal numbers: %s computes with values too near zero for the processor's quick way.\n"
        "Samples found them among its operands for %s.",
        function, hd_hot_work_words(facts, &work).text);
    finding->cure = g_strdup_printf("If such values may count as zero, flush them: link with "
                                    "`-ffast-math`, or in each thread %s.",
                                    hd_site_is_fortran(facts->paths, costliest->site)
                                        ? "`call ieee_set_underflow_mode(.false.)`"
                                        : "call `_mm_setcsr(_mm_getcsr() | 0x8040)`");
    return true;
}

const hd_rule hd_rule_denormal = {judge};
