/* Threads keep writing different bytes of one cache line, which then passes to and fro. */
#include "host/advice/loops/hot_work.h"

/* Threads that take turns on one processor share its cache. */
#define MOST_PREEMPTED 0.4

static const hd_symptom *false_sharing_of(const hd_paths *paths, const hd_hot_function *function)
{
    /* The second test reads every site, so it comes last. */
    return function->false_sharing.samples && hd_site_is_changeable(paths, function->site)
               ? &function->false_sharing
               : NULL;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_hot_work work = hd_hot_symptoms(facts, false_sharing_of);
    if (!hd_hot_work_matters(facts, &work, HD_HOT_SHARE) ||
        (double)facts->load.preempted_ns > MOST_PREEMPTED * (double)facts->load.runnable_ns)
        return true;
    const hd_hot_function *costliest = work.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding =
        hd_advise_at_site(facts, advice, HD_FINDING_CONTENTION, HD_CAUSE_FALSE_SHARING,
                          costliest->false_sharing.site, costliest->hot_site, &function, error);
    if (!finding)
        return false;
    hd_finding_say(
        finding,
        "False sharing: in %s, threads keep writing to different bytes of one cache line.\n"
        "Samples found them at those writes for %s.",
        function, hd_hot_work_words(facts, &work).text);
    finding->cure =
        g_strdup("Let each thread work on a local variable and store it once, or keep the "
                 "threads' data 128 bytes apart.");
    return true;
}

const hd_rule hd_rule_false_sharing = {judge};
