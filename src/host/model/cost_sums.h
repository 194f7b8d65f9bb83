/* Costs summed by paths and state. Workers can add theirs together in any order. */
#pragma once

#include "host/model/job.h"
#include "host/util/buffer.h"

typedef struct hd_cost_sums hd_cost_sums;

/* Keeps the sums in `costs`, an empty hd_cost array that stays the caller's. */
hd_cost_sums *hd_cost_sums_new(GArray *costs);
void hd_cost_sums_free(hd_cost_sums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_cost_sums, hd_cost_sums_free)

void hd_cost_sums_add(hd_cost_sums *sums, const hd_cost *cost);

void hd_cost_sums_put(hd_cost_sums *sums, GByteArray *bytes);
void hd_cost_sums_take(hd_cost_sums *sums, hd_buffer *buffer);

/* Into an order that does not depend on that of adding. Nothing can be added afterwards. */
void hd_cost_sums_sort(hd_cost_sums *sums);
