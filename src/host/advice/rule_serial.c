/* Workers have no work, or do not exist, while the first thread runs alone. */
#include "host/advice/culprits.h"

static char *cure_for(const hd_culprit *culprit)
{
    if (!culprit->times.uses_openmp)
        return g_strdup_printf("Share the work in %s among the threads.", culprit->function);
    bool is_fortran = hd_path_is_fortran(culprit->facts->paths, culprit->place->path);
    return g_strdup_printf("Put `%s` on the loop in %s, if its iterations are independent.",
                           is_fortran ? "!$omp parallel do" : "#pragma omp parallel for",
                           culprit->function);
}

static bool describe(const hd_culprit *culprit, hd_finding *finding)
{
    const hd_facts *facts = culprit->facts;
    if (hd_describe_sleeper(culprit, "Serial code: one thread keeps",
                            (double)facts->load.workers - hd_facts_ranks(facts), finding))
        return true;
    if (hd_is_blocked(culprit))
        return false;
    double working = 1 - culprit->resting.asleep - culprit->resting.blocked;
    hd_finding_say(finding,
                   "Serial code: one thread runs %s while the others have no work.\n"
                   "They wait %s in all.",
                   culprit->function, hd_time_words(culprit->lost_ns).text);
    hd_promise(facts, finding, "Running it in parallel", working * culprit->saving_ns);
    finding->cure = cure_for(culprit);
    return true;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_SERIAL);
    return hd_name_culprits(facts, advice, &saving, HD_USUAL_LEAST_SAVING, HD_FINDING_SERIAL,
                            describe, error);
}

const hd_rule hd_rule_serial = {judge};
