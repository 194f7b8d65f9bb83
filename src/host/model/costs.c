#include "host/model/costs.h"

#include <string.h>

hd_costs *hd_costs_new(guint width)
{
    hd_costs *costs = g_rc_box_new0(hd_costs);
    costs->width = width;
    costs->rows = g_array_new(FALSE, TRUE, hd_cost_size(width));
    return costs;
}

hd_costs *hd_costs_copy(const hd_costs *costs)
{
    hd_costs *copy = hd_costs_new(costs->width);
    copy->len = g_array_append_vals(copy->rows, costs->rows->data, costs->len)->len;
    return copy;
}

hd_costs *hd_costs_ref(hd_costs *costs)
{
    return g_rc_box_acquire(costs);
}

static void drop_index(hd_costs *costs)
{
    g_clear_pointer(&costs->first_of_path, g_array_unref);
    g_clear_pointer(&costs->others, hd_id_map_free);
}

static void clear_costs(gpointer costs)
{
    drop_index(costs);
    g_array_unref(((hd_costs *)costs)->rows);
}

void hd_costs_unref(hd_costs *costs)
{
    g_rc_box_release_full(costs, clear_costs);
}

void hd_costs_resize(hd_costs *costs, guint len)
{
    costs->len = g_array_set_size(costs->rows, len)->len;
}

hd_cost *hd_costs_append(hd_costs *costs, const hd_cost *cost)
{
    hd_costs_resize(costs, costs->len + 1);
    return memcpy(hd_cost_at(costs, costs->len - 1), cost, sizeof *cost);
}

__attribute__((noinline)) static hd_cost *find_or_append(hd_costs *sums, hd_id path, hd_id physical,
                                                         hd_state state)
{
    if (!sums->first_of_path) {
        sums->first_of_path = g_array_new(FALSE, TRUE, sizeof(uint32_t));
        sums->others = hd_id_map_new();
    }
    if (path >= sums->first_of_path->len)
        g_array_set_size(sums->first_of_path, path + 1);
    uint32_t *first = &g_array_index(sums->first_of_path, uint32_t, path);
    uint32_t position =
        *first ? hd_id_map_add(sums->others, (uint64_t)path << 32 | physical, state, sums->len + 1)
               : (*first = sums->len + 1);
    return position <= sums->len
               ? hd_cost_at(sums, position - 1)
               : hd_costs_append(sums,
                                 &(hd_cost){.path = path, .physical = physical, .state = state});
}

hd_cost *hd_costs_sum_for(hd_costs *sums, hd_id path, hd_id physical, hd_state state)
{
    const GArray *firsts = sums->first_of_path;
    uint32_t first = firsts && path < firsts->len ? g_array_index(firsts, uint32_t, path) : 0;
    hd_cost *known = first ? hd_cost_at(sums, first - 1) : NULL;
    return known && known->physical == physical && known->state == state
               ? known
               : find_or_append(sums, path, physical, state);
}

void hd_costs_add(hd_costs *sums, const hd_cost *cost, guint width)
{
    uint64_t *restrict values =
        hd_cost_values(hd_costs_sum_for(sums, cost->path, cost->physical, cost->state));
    const uint64_t *more = hd_cost_values(cost);
    for (hd_metric_id metric = 0; metric < HD_BASIC_METRICS; metric++)
        values[metric] += more[metric];
    for (hd_metric_id metric = HD_BASIC_METRICS; metric < MIN(width, sums->width); metric++)
        values[metric] += more[metric];
}

void hd_costs_add_all(hd_costs *sums, const hd_costs *more)
{
    for (guint i = 0; i < more->len; i++)
        hd_costs_add(sums, hd_cost_at(more, i), more->width);
}

void hd_costs_take(hd_costs *sums, hd_buffer *buffer)
{
    for (hd_buffer rows = hd_buffer_take_block(buffer); hd_buffer_size(&rows);)
        hd_costs_add(sums, hd_buffer_take(&rows, hd_cost_size(sums->width)), sums->width);
}

void hd_costs_put(const hd_costs *costs, GByteArray *bytes)
{
    hd_buffer_put_block(bytes, costs->rows->data, costs->len * hd_cost_size(costs->width));
}

static int by_paths_and_state(const void *a, const void *b)
{
    const hd_cost *first = a, *second = b;
    if (first->path != second->path)
        return first->path < second->path ? -1 : 1;
    if (first->physical != second->physical)
        return first->physical < second->physical ? -1 : 1;
    return (int)first->state - (int)second->state;
}

void hd_costs_sort(hd_costs *sums)
{
    drop_index(sums);
    g_array_sort(sums->rows, by_paths_and_state);
}

uint64_t hd_costs_total(const hd_costs *costs, hd_metric_id metric)
{
    uint64_t total = 0;
    for (guint i = 0; metric < costs->width && i < costs->len; i++)
        total += hd_cost_values(hd_cost_at(costs, i))[metric];
    return total;
}
