/* Charges waits across ranks, and stores each process's load and the job's losses. */
#include "host/blame/stored_losses.h"
#include "host/blame/waits_reading.h"

typedef struct {
    hd_path_roles *roles;
    hd_rank_blame *blame;
    hd_losses *losses;
    /* On the leader, totals and ranks' shares come here in the order of the processes. */
    hd_losses *collected;
} blaming;

static void *begin(hd_merge *merge)
{
    hd_path_roles *roles = hd_path_roles_new(merge->job->paths);
    blaming *state = g_new(blaming, 1);
    *state = (blaming){.roles = roles,
                       .blame = hd_rank_blame_new(roles, merge->job->ranks),
                       .losses = hd_losses_new(roles),
                       .collected = hd_losses_new(roles)};
    return state;
}

static bool read_waits(blaming *state, hd_merge *merge, const hd_merged_process *merged,
                       hd_rank_waits *waits)
{
    return merge->job->ranks > 1 && hd_rank_waits_read(waits, merge, merged, state->roles,
                                                       hd_rank_blame_activities(state->blame));
}

static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    if (merge->job->ranks > 1)
        hd_rank_waits_foresee(merge, merged);
}

static void survey(void *own, hd_merge *merge, hd_merged_process *merged)
{
    blaming *state = own;
    g_auto(hd_rank_waits) waits = {0};
    if (read_waits(state, merge, merged, &waits))
        hd_rank_blame_survey(state->blame, &waits);
}

static void charge_ranks(blaming *state, hd_merge *merge, const hd_merged_process *merged)
{
    g_auto(hd_rank_waits) waits = {0};
    if (!read_waits(state, merge, merged, &waits))
        return;
    g_auto(hd_rank_charges) charges = hd_rank_blame_judge(state->blame, &waits, merged->threads);
    hd_losses_add_rank(state->losses, merged->process->rank, &charges);
}

static uint64_t overhead_ns(const hd_paths *paths, const GArray *threads)
{
    uint64_t sum_ns = 0;
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            sum_ns += hd_cost_is_overhead(paths, cost) ? cost->time_ns : 0;
        }
    }
    return sum_ns;
}

static void add(void *own, hd_merge *merge, hd_merged_process *merged)
{
    blaming *state = own;
    merged->process->load = hd_load_of(state->roles, merged->threads, NULL);
    hd_losses_add_threads(state->losses, merged->process->rank, merged->threads);
    charge_ranks(state, merge, merged);
    merged->process->load.transfer_ns =
        MAX((uint64_t)state->losses->kinds[HD_LOSS_TRANSFER].total_ns +
                overhead_ns(merge->job->paths, merged->threads),
            1);
    for (hd_loss *loss = state->losses->kinds; loss < state->losses->kinds + HD_LOSS_LISTS;
         loss++) {
        HD_BUFFER_PUT(merged->note, loss->total_ns);
        HD_BUFFER_PUT(merged->note, loss->certain_ns);
        hd_buffer_put_block(merged->note, loss->by_rank->data,
                            loss->by_rank->len * sizeof(hd_rank_loss));
        loss->total_ns = loss->certain_ns = 0;
        g_array_set_size(loss->by_rank, 0);
    }
}

static void collect(void *own, G_GNUC_UNUSED hd_merge *merge,
                    G_GNUC_UNUSED const hd_merged_process *merged, hd_buffer *note)
{
    blaming *state = own;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_LISTS; kind++) {
        hd_loss *loss = &state->collected->kinds[kind];
        loss->total_ns += *HD_BUFFER_TAKE(note, double);
        loss->certain_ns += *HD_BUFFER_TAKE(note, double);
        hd_buffer shares = hd_buffer_take_block(note);
        g_array_append_vals(loss->by_rank, shares.next,
                            (guint)(hd_buffer_size(&shares) / sizeof(hd_rank_loss)));
    }
}

static void hand_over(void *own, hd_pass pass, GByteArray *sums)
{
    const blaming *state = own;
    if (pass == HD_PASS_SURVEY)
        hd_rank_blame_put(state->blame, sums);
    for (hd_loss_kind kind = 0; pass == HD_PASS_ADD && kind < HD_LOSS_LISTS; kind++)
        hd_costs_put(state->losses->kinds[kind].costs, sums);
}

static void take_over(void *own, hd_pass pass, hd_buffer *sums)
{
    blaming *state = own;
    if (pass == HD_PASS_SURVEY)
        hd_rank_blame_take(state->blame, sums);
    for (hd_loss_kind kind = 0; pass == HD_PASS_ADD && kind < HD_LOSS_LISTS; kind++)
        hd_costs_take(state->losses->kinds[kind].costs, sums);
}

static void discard(void *own)
{
    blaming *state = own;
    hd_losses_free(state->losses);
    hd_losses_free(state->collected);
    hd_rank_blame_free(state->blame);
    hd_path_roles_free(state->roles);
    g_free(state);
}

static void end(void *own, hd_merge *merge)
{
    blaming *state = own;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_LISTS; kind++) {
        hd_costs_sort(state->losses->kinds[kind].costs);
        hd_costs_add_all(state->collected->kinds[kind].costs, state->losses->kinds[kind].costs);
    }
    hd_losses_write(merge->writer, merge->step, state->collected);
    discard(state);
}

const hd_part hd_part_blame = {
    .begin = begin,
    .survey = survey,
    .add = add,
    .end = end,
    .sharing = &(const hd_sharing){foresee, collect, hand_over, take_over, discard}};
