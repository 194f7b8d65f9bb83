/* A list of costs: for each path and state, a vector of values indexed by hd_metric_id. */
#pragma once

#include "core/format/profile.h"
#include "host/model/id_map.h"
#include "host/model/metrics.h"
#include "host/model/paths.h"
#include "host/util/buffer.h"

#include <stddef.h>

/* What was charged to a path itself, not to those below it. In a list, the values of any further
 * metrics follow the basic ones, so a copy of the struct has only those. The cost of an exact
 * metric has its path for `physical`, and the state HD_STATE_WORK. */
typedef struct {
    hd_id path; /* logical */
    hd_id physical;
    hd_state state;
    HD_BASIC_VALUES;
} hd_cost;

typedef struct {
    guint len;
    guint width; /* the number of values in each cost */
    GArray *rows;
    /* These find the sums by position, from 1. Most paths have one, which needs no hashing. */
    GArray *first_of_path;
    hd_id_map *others;
} hd_costs;

hd_costs *hd_costs_new(guint width);
hd_costs *hd_costs_copy(const hd_costs *costs);
hd_costs *hd_costs_ref(hd_costs *costs);
void hd_costs_unref(hd_costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_costs, hd_costs_unref)

/* New costs are all zeroes. */
void hd_costs_resize(hd_costs *costs, guint len);

/* Takes the basic values of `cost`. The result is valid until the list next grows. */
hd_cost *hd_costs_append(hd_costs *costs, const hd_cost *cost);

/* The next four keep one cost for each pair of paths and state, in a list that only they fill. */
hd_cost *hd_costs_sum_for(hd_costs *sums, hd_id path, hd_id physical, hd_state state);
void hd_costs_add(hd_costs *sums, const hd_cost *cost, guint width);
void hd_costs_add_all(hd_costs *sums, const hd_costs *more);
/* Adds what hd_costs_put wrote of a list of the same width. */
void hd_costs_take(hd_costs *sums, hd_buffer *buffer);
void hd_costs_put(const hd_costs *costs, GByteArray *bytes);

/* Sorts into an order that does not depend on that of adding. Nothing can be added afterwards. */
void hd_costs_sort(hd_costs *sums);

/* The sum over the list, or 0 for HD_NO_METRIC. */
uint64_t hd_costs_total(const hd_costs *costs, hd_metric_id metric);

static inline size_t hd_cost_size(guint width)
{
    return offsetof(hd_cost, values) + width * sizeof(uint64_t);
}

static inline hd_cost *hd_cost_at(const hd_costs *costs, guint index)
{
    return (hd_cost *)(costs->rows->data + index * hd_cost_size(costs->width));
}

/* The whole vector. */
static inline uint64_t *hd_cost_values(const hd_cost *cost)
{
    return (uint64_t *)((const char *)cost + offsetof(hd_cost, values));
}
