/* Much of the work is in code that was compiled without optimisation. */
#include "core/base/classifier.h"
#include "host/advice/loops/hot_work.h"
#include "host/query/call_tree.h"

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_hot_work work = {0};
    for (guint i = 0; facts->loops && i < facts->loops->functions->len; i++) {
        const hd_hot_function *function = hd_hot_function_at(facts->loops, i);
        if (hd_is_unoptimised(function) &&
            hd_classify_module(hd_site_function(facts->paths, function->site)->module) ==
                HD_CLASS_USER)
            hd_hot_work_add(&work, function, function->user_ns);
    }
    if (!work.costliest || !hd_hot_work_matters(facts, &work, HD_HOT_SHARE))
        return true;
    const hd_hot_function *costliest = work.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding =
        hd_advise_at_site(facts, advice, HD_FINDING_BUILD, HD_CAUSE_UNOPTIMISED,
                          costliest->hot_site, costliest->hot_site, &function, error);
    if (!finding)
        return false;
    hd_finding_say(finding,
                   "Unoptimised build: %s%s compiled without optimisation, as %s.\nThat is %s.",
                   function, work.count > 1 ? " and other hot code were" : " was",
                   costliest->build == HD_BUILD_UNOPTIMISED_BY_FLAGS ? "the recorded flags show"
                                                                     : "the instructions show",
                   hd_hot_work_words(facts, &work).text);
    finding->cure = g_strdup(
        "Compile with `-O2 -g`. With CMake, configure with `-DCMAKE_BUILD_TYPE=RelWithDebInfo`.");
    return true;
}

const hd_rule hd_rule_unoptimised = {judge};
