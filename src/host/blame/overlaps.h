/* Which work went on while other ranks waited for messages, going by the ranks' timelines. Each
 * counts from the end of its own MPI_Init, so no clocks are compared. It is as sharp as a bin or a
 * sample, and is used only for waits that totals cannot place. */
#pragma once

#include "host/blame/exact_sum.h"
#include "host/blame/rank_waits.h"

/* Summed over the ranks. */
typedef struct {
    hd_exact_sum waiting_ns[HD_MOMENTS], working_ns[HD_MOMENTS];
} hd_overlaps;

void hd_overlaps_survey(hd_overlaps *overlaps, const hd_rank_waits *waits);

void hd_overlaps_add(hd_overlaps *overlaps, const hd_overlaps *more);

/* The waiting during which some rank worked. */
double hd_overlaps_total_ns(const hd_overlaps *overlaps);

/* Appends the part of that for each piece of one rank's work, and returns their sum. */
double hd_overlaps_judge(const hd_overlaps *overlaps, const hd_rank_waits *waits, GArray *amounts);
