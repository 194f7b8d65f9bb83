/* What the cure of one kind of loss could save, in wall time, and whether that is worth telling. */
#pragma once

#include "host/advice/rule.h"

/* Of the runtime. POP calls an efficiency above 0.8 acceptable. */
#define HD_USUAL_LEAST_SAVING 0.08

typedef struct {
    hd_loss_kind kind;
    double ns;          /* if what no rule has claimed were spread over all workers as work */
    double certain_ns;  /* what the work itself shows, had every thread had its own processor */
    double doubtful_ns; /* the most that a lack of processors could explain */
    double preempted;   /* as in hd_efficiency */
    double runtime_ns;
    bool is_unmeasured; /* in part of the job, so a small loss rules nothing out */
} hd_saving;

/* It is 0 where there is nothing parallel to judge. */
hd_saving hd_saving_of(const hd_facts *facts, const hd_advice *advice, hd_loss_kind kind);

/* The same for thread time that is no stored loss. Its `kind` means nothing. */
hd_saving hd_saving_of_time(const hd_facts *facts, double lost_ns);

/* The same for late ranks or threads, where the busiest worker's own work is evidence too. */
hd_saving hd_saving_of_imbalance(const hd_facts *facts, const hd_advice *advice, hd_loss_kind kind);

/* Whether it reaches `share` of the runtime and 50 ms, for more than a lack of processors. */
bool hd_saving_reaches(const hd_saving *saving, double share);

/* The same, and it rules `kind` out if the saving is small, or else leaves it open. */
bool hd_saving_is_worth_telling(const hd_saving *saving, double share, hd_advice *advice,
                                hd_finding_kind kind);

/* Made-up facts have a rank for each worker. */
static inline int32_t hd_facts_ranks(const hd_facts *facts)
{
    return facts->recording ? facts->recording->job->ranks : (int32_t)facts->load.workers;
}
