/* Finds the rank that came late to each round of collectives. Members leave together, so the
 * shortest stay is what the collective itself takes, and the rest of each stay is waiting. */
#pragma once

#include "host/blame/rank_waits.h"
#include "host/util/buffer.h"

typedef struct hd_late_rounds hd_late_rounds;

hd_late_rounds *hd_late_rounds_new(hd_activities *activities, int32_t ranks);
void hd_late_rounds_free(hd_late_rounds *rounds);

/* The process's time in the rounds that are judged here. */
double hd_late_rounds_stay_ns(const hd_late_rounds *rounds, const hd_rank_waits *waits);

/* Every process is surveyed before the first is judged. `lateness` comes with empty shares. */
void hd_late_rounds_survey(hd_late_rounds *rounds, const hd_rank_waits *waits);
void hd_late_rounds_judge(hd_late_rounds *rounds, const hd_rank_waits *waits,
                          hd_lateness *lateness);

/* See hd_rank_blame_put. */
void hd_late_rounds_put(const hd_late_rounds *rounds, GByteArray *bytes);
void hd_late_rounds_take(hd_late_rounds *rounds, hd_buffer *buffer);
