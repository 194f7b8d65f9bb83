/* Finds the functions and ranks behind a loss, and makes a finding of each. */
#pragma once

#include "host/advice/place_times.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"

typedef struct {
    const hd_facts *facts;
    const hd_saving *of_all; /* the whole loss of its kind */
    const hd_costly_place *place;
    hd_place_times times;
    hd_resting_shares resting;
    const char *function;
    const hd_rank_set *ranks;
    double lost_ns;   /* thread time */
    double saving_ns; /* of a cure at this place alone */
} hd_culprit;

/* Gives the finding its message, its promise and its cure, and any cause and settings. False if the
 * evidence at this place does not bear the rule out. */
typedef bool hd_culprit_describer(const hd_culprit *culprit, hd_finding *finding);

/* If the loss reaches `least_share` of the runtime, this adds its findings and claims it. */
bool hd_name_culprits(const hd_facts *facts, hd_advice *advice, const hd_saving *saving,
                      double least_share, hd_finding_kind kind, hd_culprit_describer *describe,
                      GError **error);

/* A finding for the ranks that had much of `loss` at the place, without a message. Those that came
 * there by other calls become related entries. `ranks` receives them all. */
hd_finding *hd_finding_of_loss(hd_finding_kind kind, const hd_paths *paths, const hd_loss *loss,
                               const hd_costly_place *place, hd_rank_set **ranks);

/* Workers that have equal work still finish a little apart, and sharing it anew only costs time.
 * This is true if the waits are too long beside the work at the place to be such jitter. */
bool hd_is_more_than_jitter(const hd_culprit *culprit);

/* Whether `late` of `all` ranks or threads may merely have had slower processors for a while. */
bool hd_may_be_slower_processor(const hd_culprit *culprit, double late, double all);

/* Whether the culprit mostly waits itself, as for input or a child. That is no work to share. */
bool hd_is_blocked(const hd_culprit *culprit);

/* If the culprit mostly sleeps, this says so instead, and returns true. `waiters` are the threads
 * that stand still meanwhile, and `who` starts the sentence: "Imbalance: rank 1 keeps". */
bool hd_describe_sleeper(const hd_culprit *culprit, const char *who, double waiters,
                         hd_finding *finding);
