/* For a large job: each call path's spread over the ranks, and the timeline of each band of ranks.
 */
#include "host/merge/part.h"
#include "host/query/call_tree.h"
#include "host/query/timeline.h"
#include "host/store/overview.h"

#include <string.h>

/* The views read a smaller job's processes in a moment. */
#define LEAST_RANKS 256
/* Every node takes a little time for every rank. */
#define MOST_NODES 200000

typedef struct {
    const hd_merge *merge;
    bool started;
    hd_timeline *scratch; /* of one process */
    uint64_t *bands_ns;   /* by band, column and state */

    hd_call_tree *tree; /* of all paths; NULL if the spreads are given up */
    hd_id *parents;     /* this and the next two by node */
    uint64_t *values;   /* of the rank in hand */
    hd_spread *spreads;
    int32_t rank;
} overview;

static void *begin(hd_merge *merge)
{
    overview *state = g_new(overview, 1);
    *state = (overview){.merge = merge, .rank = HD_NO_RANK};
    return state;
}

static hd_call_tree *tree_of_all(const hd_merge *merge)
{
    g_autoptr(hd_costs) costs = hd_costs_new(HD_BASIC_METRICS);
    for (hd_id path = 1; path < merge->shared_paths; path++)
        hd_costs_append(costs, &(hd_cost){.path = path, .time_ns = 1});
    return hd_call_tree_new(merge->job->paths, costs, &(hd_filter){0}, HD_TREE_READABLE);
}

/* After the survey, when all paths are known. False for a small job. */
static bool start(overview *state)
{
    if (state->started || state->merge->job->ranks < LEAST_RANKS)
        return state->started;
    state->scratch =
        hd_timeline_new(state->merge->job, &(hd_filter){0}, HD_OVERVIEW_BANDS, HD_OVERVIEW_COLUMNS);
    state->bands_ns = g_new0(uint64_t, HD_OVERVIEW_BANDS * HD_OVERVIEW_ROW_SIZE);
    state->tree = tree_of_all(state->merge);
    guint nodes = state->tree->nodes->len;
    state->parents = g_new(hd_id, nodes);
    for (hd_id node = 0; node < nodes; node++)
        state->parents[node] = hd_call_tree_node(state->tree, node)->parent;
    state->values = g_new0(uint64_t, nodes);
    state->spreads = g_new0(hd_spread, nodes);
    if (nodes > MOST_NODES)
        g_clear_pointer(&state->tree, hd_call_tree_free);
    return state->started = true;
}

static void end_rank(overview *state)
{
    if (!state->tree || state->rank == HD_NO_RANK)
        return;
    for (hd_id node = state->tree->nodes->len - 1; node > 0; node--) {
        hd_spread_add(&state->spreads[node], state->rank, state->values[node]);
        state->values[state->parents[node]] += state->values[node];
        state->values[node] = 0;
    }
    state->rank = HD_NO_RANK;
}

static void add_costs(overview *state, const hd_costs *costs)
{
    for (guint i = 0; state->tree && i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (cost->path < state->merge->shared_paths)
            state->values[state->tree->node_of_path[cost->path]] += cost->time_ns;
        else /* No part foresaw this path, so the tree lacks it. */
            g_clear_pointer(&state->tree, hd_call_tree_free);
    }
}

/* Each process is rounded by itself, so that the order of adding does not matter. */
static void add_timeline(overview *state, const hd_merged_process *merged)
{
    guint band = hd_band_of(state->scratch->bands, merged->process->rank);
    hd_timeline_add(merged->process, merged->threads, state->scratch);
    hd_timeline_cell *cells = hd_timeline_row(state->scratch, band);
    uint64_t *sum_ns = &state->bands_ns[band * HD_OVERVIEW_ROW_SIZE];
    for (guint column = 0; column < HD_OVERVIEW_COLUMNS; column++) {
        for (hd_state kind = 0; kind < HD_STATE_COUNT; kind++)
            *sum_ns++ += (uint64_t)(int64_t)MIN(cells[column].state_ns[kind], 0x1p62);
    }
    memset(cells, 0, HD_OVERVIEW_COLUMNS * sizeof *cells);
}

static void add(void *own, G_GNUC_UNUSED hd_merge *merge, hd_merged_process *merged)
{
    overview *state = own;
    if (!start(state))
        return;
    add_timeline(state, merged);
    if (merged->process->rank != state->rank)
        end_rank(state);
    state->rank = merged->process->rank;
    for (guint i = 0; i < merged->threads->len; i++)
        add_costs(state, g_array_index(merged->threads, hd_thread_profile, i).costs);
}

static void hand_over(void *own, hd_pass pass, GByteArray *sums)
{
    overview *state = own;
    hd_buffer_put_number(sums, pass == HD_PASS_ADD && state->started);
    if (pass != HD_PASS_ADD || !state->started)
        return;
    end_rank(state);
    hd_buffer_put(sums, state->bands_ns,
                  HD_OVERVIEW_BANDS * HD_OVERVIEW_ROW_SIZE * sizeof(uint64_t));
    hd_buffer_put_block(sums, state->spreads,
                        state->tree ? state->tree->nodes->len * sizeof(hd_spread) : 0);
}

static void take_over(void *own, G_GNUC_UNUSED hd_pass pass, hd_buffer *sums)
{
    overview *state = own;
    if (!hd_buffer_take_number(sums) || !start(state))
        return;
    for (size_t i = 0; i < HD_OVERVIEW_BANDS * HD_OVERVIEW_ROW_SIZE; i++)
        state->bands_ns[i] += hd_buffer_take_number(sums);
    hd_buffer spreads = hd_buffer_take_block(sums);
    if (state->tree && hd_buffer_size(&spreads) != state->tree->nodes->len * sizeof(hd_spread))
        g_clear_pointer(&state->tree, hd_call_tree_free);
    for (hd_spread *spread = state->spreads; state->tree && hd_buffer_size(&spreads); spread++) {
        const hd_spread *more = HD_BUFFER_TAKE(&spreads, hd_spread);
        if (more->ranks)
            hd_spread_join(spread, more);
    }
}

static void discard(void *own)
{
    overview *state = own;
    g_clear_pointer(&state->scratch, hd_timeline_free);
    g_clear_pointer(&state->tree, hd_call_tree_free);
    g_free(state->bands_ns);
    g_free(state->parents);
    g_free(state->values);
    g_free(state->spreads);
    g_free(state);
}

static void write_sums(overview *state, hd_writer *writer)
{
    for (guint band = 0; band < state->scratch->bands->len; band++)
        hd_overview_write_band(writer, state->merge->step, band,
                               &state->bands_ns[band * HD_OVERVIEW_ROW_SIZE]);
    end_rank(state);
    for (hd_id path = 1; state->tree && path < state->merge->shared_paths; path++)
        hd_overview_write_spread(writer, state->merge->step, path,
                                 &state->spreads[state->tree->node_of_path[path]]);
}

static void end(void *own, hd_merge *merge)
{
    if (((overview *)own)->started)
        write_sums(own, merge->writer);
    discard(own);
}

const hd_part hd_part_overview = {
    .begin = begin,
    .add = add,
    .end = end,
    .sharing =
        &(const hd_sharing){.hand_over = hand_over, .take_over = take_over, .discard = discard}};
