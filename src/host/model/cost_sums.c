#include "host/model/cost_sums.h"

#include "host/model/id_map.h"

/* Positions count from 1. Most paths have one sum, which is found without hashing. */
struct hd_cost_sums {
    GArray *costs;
    GArray *first_of_path; /* uint32_t */
    hd_id_map *others;
};

hd_cost_sums *hd_cost_sums_new(GArray *costs)
{
    hd_cost_sums *sums = g_new(hd_cost_sums, 1);
    *sums = (hd_cost_sums){costs, g_array_new(FALSE, TRUE, sizeof(uint32_t)), hd_id_map_new()};
    return sums;
}

void hd_cost_sums_free(hd_cost_sums *sums)
{
    g_array_unref(sums->first_of_path);
    hd_id_map_free(sums->others);
    g_free(sums);
}

static uint64_t paths_of(const hd_cost *cost)
{
    return (uint64_t)cost->path << 32 | cost->physical;
}

static uint32_t position_of(hd_cost_sums *sums, const hd_cost *cost)
{
    if (cost->path >= sums->first_of_path->len)
        g_array_set_size(sums->first_of_path, cost->path + 1);
    uint32_t *first = &g_array_index(sums->first_of_path, uint32_t, cost->path);
    if (!*first)
        return *first = sums->costs->len + 1;
    const hd_cost *known = &g_array_index(sums->costs, hd_cost, *first - 1);
    return known->physical == cost->physical && known->state == cost->state
               ? *first
               : hd_id_map_add(sums->others, paths_of(cost), cost->state, sums->costs->len + 1);
}

void hd_cost_sums_add(hd_cost_sums *sums, const hd_cost *cost)
{
    uint32_t position = position_of(sums, cost);
    if (position > sums->costs->len) {
        g_array_append_vals(sums->costs, cost, 1);
        return;
    }
    hd_cost *total = &g_array_index(sums->costs, hd_cost, position - 1);
    total->time_ns += cost->time_ns;
    total->cpu_ns += cost->cpu_ns;
    total->idle_ns += cost->idle_ns;
    total->samples += cost->samples;
}

void hd_cost_sums_put(hd_cost_sums *sums, GByteArray *bytes)
{
    hd_buffer_put_block(bytes, sums->costs->data, sums->costs->len * sizeof(hd_cost));
}

void hd_cost_sums_take(hd_cost_sums *sums, hd_buffer *buffer)
{
    for (hd_buffer costs = hd_buffer_take_block(buffer); hd_buffer_size(&costs);)
        hd_cost_sums_add(sums, HD_BUFFER_TAKE(&costs, hd_cost));
}

static int by_paths_and_state(const void *a, const void *b)
{
    const hd_cost *first = a, *second = b;
    if (paths_of(first) != paths_of(second))
        return paths_of(first) < paths_of(second) ? -1 : 1;
    return (int)first->state - (int)second->state;
}

void hd_cost_sums_sort(hd_cost_sums *sums)
{
    g_array_sort(sums->costs, by_paths_and_state);
}
