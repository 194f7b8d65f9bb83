#include "host/advice/savings.h"

#include "core/base/attributes.h"
#include "host/advice/claims.h"

#define LEAST_SAVING_NS (50.0 * HD_MILLISECOND)
/* A worker that loses its processor can hold up all. Among many workers, such delays overlap. */
#define MOST_SEPARATE_DELAYS 4

hd_saving hd_saving_of_time(const hd_facts *facts, double lost_ns)
{
    hd_efficiency efficiency;
    if (!hd_efficiency_of(&facts->load, &efficiency))
        return (hd_saving){0};
    double workers = (double)facts->load.workers, runtime_ns = (double)facts->load.runtime_ns;
    return (hd_saving){.ns = MIN(lost_ns / workers, (1 - efficiency.parallel) * runtime_ns),
                       .doubtful_ns =
                           efficiency.preempted * runtime_ns * MIN(workers, MOST_SEPARATE_DELAYS),
                       .preempted = efficiency.preempted,
                       .runtime_ns = runtime_ns};
}

hd_saving hd_saving_of(const hd_facts *facts, const hd_advice *advice, hd_loss_kind kind)
{
    double left_ns = hd_unclaimed_ns(facts, advice, kind);
    hd_saving saving = hd_saving_of_time(facts, left_ns);
    saving.kind = kind;
    saving.is_unmeasured =
        facts->load.unknown_workers && (kind == HD_LOSS_LATE_THREAD || kind == HD_LOSS_SERIAL);
    saving.certain_ns =
        MIN(facts->losses->kinds[kind].certain_ns, left_ns) / (double)MAX(facts->load.workers, 1);
    return saving;
}

hd_saving hd_saving_of_imbalance(const hd_facts *facts, const hd_advice *advice, hd_loss_kind kind)
{
    hd_saving saving = hd_saving_of(facts, advice, kind);
    double shared_ns = (double)facts->load.own_ns + facts->losses->kinds[HD_LOSS_SERIAL].certain_ns;
    double above_mean_ns =
        (double)facts->load.busiest_own_ns - shared_ns / (double)MAX(facts->load.workers, 1);
    saving.certain_ns = MAX(saving.certain_ns, above_mean_ns);
    return saving;
}

bool hd_saving_reaches(const hd_saving *saving, double share)
{
    double least_ns = MAX(share * saving->runtime_ns, LEAST_SAVING_NS);
    double least_certain_ns =
        MAX(share * (1 - saving->preempted) * saving->runtime_ns, LEAST_SAVING_NS);
    return saving->ns - saving->doubtful_ns >= least_ns ||
           (saving->ns >= least_ns && saving->certain_ns >= least_certain_ns);
}

bool hd_saving_is_worth_telling(const hd_saving *saving, double share, hd_advice *advice,
                                hd_finding_kind kind)
{
    if (saving->runtime_ns <= 0)
        return false;
    if (!saving->is_unmeasured && saving->ns < MAX(share * saving->runtime_ns, LEAST_SAVING_NS))
        hd_advice_rule_out(advice, kind);
    else
        hd_advice_leave_open(advice, kind);
    return hd_saving_reaches(saving, share);
}
