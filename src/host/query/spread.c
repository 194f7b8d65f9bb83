#include "host/query/spread.h"

#include "host/store/overview.h"

uint64_t hd_spread_mean(const hd_spread *spread)
{
    return spread->ranks ? spread->sum / spread->ranks : 0;
}

static hd_rank_states *add_process(GArray *ranks, const hd_process *process)
{
    if (!ranks->len || g_array_index(ranks, hd_rank_states, ranks->len - 1).rank != process->rank)
        g_array_append_vals(ranks, &(hd_rank_states){.rank = process->rank, .host = process->host},
                            1);
    hd_rank_states *states = &g_array_index(ranks, hd_rank_states, ranks->len - 1);
    states->threads += process->threads;
    return states;
}

typedef struct {
    const hd_filter *filter;
    GArray *ranks;
} state_sums;

static void sum_states(const hd_process *process, const GArray *threads, void *context)
{
    const state_sums *sums = context;
    hd_rank_states *states = add_process(sums->ranks, process);
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            states->by_state[cost->state] += hd_cost_value(cost, sums->filter);
        }
    }
}

GArray *hd_states_by_rank(hd_recording *recording, const hd_filter *filter, GError **error)
{
    g_autoptr(GArray) ranks = g_array_new(FALSE, TRUE, sizeof(hd_rank_states));
    if (hd_filter_has_window(filter) || filter->metric != HD_METRIC_TIME)
        return hd_visit_processes(recording, filter, sum_states, &(state_sums){filter, ranks},
                                  error)
                   ? g_steal_pointer(&ranks)
                   : NULL;
    for (guint i = 0; i < recording->job->processes->len; i++) {
        const hd_process *process = &g_array_index(recording->job->processes, hd_process, i);
        if (!hd_filter_has_rank(filter, process->rank))
            continue;
        hd_rank_states *states = add_process(ranks, process);
        for (int state = 0; state < HD_STATE_COUNT; state++)
            states->by_state[state] += process->state_ns[state];
    }
    return g_steal_pointer(&ranks);
}

hd_spread hd_state_spread(const GArray *ranks, hd_state state)
{
    hd_spread spread = {0};
    for (guint i = 0; i < ranks->len; i++) {
        const hd_rank_states *states = &g_array_index(ranks, hd_rank_states, i);
        hd_spread_add(&spread, states->rank, states->by_state[state]);
    }
    return spread;
}

/* Rows count from 1 here; row 0 takes what lies under no row. */
typedef struct {
    const hd_filter *filter;
    const hd_call_tree *tree;
    guint *row_of_node, *parent_row;
    uint64_t *values; /* of the rank being read */
    int32_t rank;
    GArray *spreads;
} row_sums;

static void end_rank(row_sums *sums)
{
    if (sums->rank == HD_NO_RANK)
        return;
    for (guint row = sums->spreads->len; row > 0; row--) {
        hd_spread_add(&g_array_index(sums->spreads, hd_spread, row - 1), sums->rank,
                      sums->values[row]);
        sums->values[sums->parent_row[row]] += sums->values[row];
        sums->values[row] = 0;
    }
}

static void sum_rows(const hd_process *process, const GArray *threads, void *context)
{
    row_sums *sums = context;
    if (process->rank != sums->rank)
        end_rank(sums);
    sums->rank = process->rank;
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            hd_id node = sums->tree->node_of_path[hd_cost_path(cost, sums->filter)];
            sums->values[sums->row_of_node[node]] += hd_cost_value(cost, sums->filter);
        }
    }
}

/* NULL unless the merge has stored them. */
static GArray *stored_spreads(hd_recording *recording, const hd_filter *filter,
                              const hd_call_tree *tree, const GArray *rows)
{
    if (filter->ranks || filter->metric != HD_METRIC_TIME || filter->physical ||
        hd_filter_has_window(filter))
        return NULL;
    g_autofree hd_id *path_of_node = g_new0(hd_id, tree->nodes->len);
    for (hd_id path = tree->paths->paths->len - 1; path > 0; path--)
        path_of_node[tree->node_of_path[path]] = path;
    g_autoptr(GArray) spreads =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_spread)), rows->len);
    for (guint i = 0; i < rows->len; i++) {
        hd_id path = path_of_node[g_array_index(rows, hd_outline_row, i).node];
        if (!hd_overview_read_spread(recording, path, &g_array_index(spreads, hd_spread, i)))
            return NULL;
    }
    return g_steal_pointer(&spreads);
}

GArray *hd_row_spreads(hd_recording *recording, const hd_filter *filter, const hd_call_tree *tree,
                       const GArray *rows, GError **error)
{
    GArray *stored = stored_spreads(recording, filter, tree, rows);
    if (stored)
        return stored;
    g_autofree guint *row_of_node = g_new0(guint, tree->nodes->len);
    g_autofree guint *parent_row = g_new0(guint, rows->len + 1);
    g_autofree uint64_t *values = g_new0(uint64_t, rows->len + 1);
    for (guint i = 0; i < rows->len; i++)
        row_of_node[g_array_index(rows, hd_outline_row, i).node] = i + 1;
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        guint above = row_of_node[hd_call_tree_node(tree, id)->parent];
        if (row_of_node[id])
            parent_row[row_of_node[id]] = above;
        else
            row_of_node[id] = above;
    }
    g_autoptr(GArray) spreads =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_spread)), rows->len);
    row_sums sums = {filter, tree, row_of_node, parent_row, values, HD_NO_RANK, spreads};
    if (!hd_visit_processes(recording, filter, sum_rows, &sums, error))
        return NULL;
    end_rank(&sums);
    return g_steal_pointer(&spreads);
}
