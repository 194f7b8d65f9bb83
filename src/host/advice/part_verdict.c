/* Blame across ranks, each process's load, and the advice that follows from both. */
#include "host/advice/advice.h"
#include "host/blame/waits_reading.h"
#include "host/store/loads.h"

/* What `heddle run --hang-after` and timeout(1) end with. Statuses of signals lie above it. */
#define LEAST_FAILED_STATUS 124

typedef struct {
    hd_path_roles *roles;
    hd_rank_blame *blame;
    hd_losses *losses;
    /* The leader's. Totals and ranks' shares pass from `losses` to here, in the processes' order.
     */
    hd_losses *collected;
    hd_rank_loads loads;
    bool cut_short, main_cut_short; /* a rank before this one; this one */
} verdict;

static void *begin(hd_merge *merge)
{
    hd_path_roles *roles = hd_path_roles_new(merge->job->paths);
    verdict *state = g_new(verdict, 1);
    *state = (verdict){.roles = roles,
                       .blame = hd_rank_blame_new(roles, merge->job->ranks),
                       .losses = hd_losses_new(roles),
                       .collected = hd_losses_new(roles)};
    return state;
}

static bool read_waits(verdict *state, hd_merge *merge, const hd_merged_process *merged,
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
    verdict *state = own;
    g_auto(hd_rank_waits) waits = {0};
    if (read_waits(state, merge, merged, &waits))
        hd_rank_blame_survey(state->blame, &waits);
}

static void charge_ranks(verdict *state, hd_merge *merge, const hd_merged_process *merged)
{
    g_auto(hd_rank_waits) waits = {0};
    if (!read_waits(state, merge, merged, &waits))
        return;
    g_auto(hd_rank_charges) charges = hd_rank_blame_judge(state->blame, &waits, merged->threads);
    hd_losses_add_rank(state->losses, merged->process->rank, &charges);
}

static void add(void *own, hd_merge *merge, hd_merged_process *merged)
{
    verdict *state = own;
    hd_load load = hd_load_of(state->roles, merged->threads, NULL);
    hd_losses_add_threads(state->losses, merged->process->rank, merged->threads);
    charge_ranks(state, merge, merged);
    HD_BUFFER_PUT(merged->note, load);
    for (hd_loss *loss = state->losses->kinds; loss < state->losses->kinds + HD_LOSS_KINDS;
         loss++) {
        HD_BUFFER_PUT(merged->note, loss->total_ns);
        HD_BUFFER_PUT(merged->note, loss->certain_ns);
        hd_buffer_put_block(merged->note, loss->by_rank->data,
                            loss->by_rank->len * sizeof(hd_rank_loss));
        loss->total_ns = loss->certain_ns = 0;
        g_array_set_size(loss->by_rank, 0);
    }
}

static void collect(void *own, hd_merge *merge, const hd_merged_process *merged, hd_buffer *note)
{
    verdict *state = own;
    const hd_process *process = merged->process;
    const hd_load *load = HD_BUFFER_TAKE(note, hd_load);
    hd_loads_write(merge->writer, merged->index, load);
    state->cut_short |= process->rank != state->loads.rank && state->main_cut_short;
    if (hd_rank_loads_add(&state->loads, process->rank, load))
        state->main_cut_short =
            process->ending == HD_ENDING_UNSEEN || process->ending == HD_ENDING_SIGNAL;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++) {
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
    const verdict *state = own;
    if (pass == HD_PASS_SURVEY)
        hd_rank_blame_put(state->blame, sums);
    for (hd_loss_kind kind = 0; pass == HD_PASS_ADD && kind < HD_LOSS_KINDS; kind++)
        hd_costs_put(state->losses->kinds[kind].costs, sums);
}

static void take_over(void *own, hd_pass pass, hd_buffer *sums)
{
    verdict *state = own;
    if (pass == HD_PASS_SURVEY)
        hd_rank_blame_take(state->blame, sums);
    for (hd_loss_kind kind = 0; pass == HD_PASS_ADD && kind < HD_LOSS_KINDS; kind++)
        hd_costs_take(state->losses->kinds[kind].costs, sums);
}

static void discard(void *own)
{
    verdict *state = own;
    hd_losses_free(state->losses);
    hd_losses_free(state->collected);
    hd_rank_blame_free(state->blame);
    hd_path_roles_free(state->roles);
    g_free(state);
}

static bool crashed_or_hung(const hd_job *job)
{
    for (guint i = 0; i < job->findings->len; i++) {
        if (hd_gravity_of(((const hd_finding *)job->findings->pdata[i])->kind) == HD_GRAVITY_ENDING)
            return true;
    }
    return job->exit_status >= LEAST_FAILED_STATUS;
}

static void end(void *own, hd_merge *merge)
{
    verdict *state = own;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++) {
        hd_costs_sort(state->losses->kinds[kind].costs);
        hd_costs_add_all(state->collected->kinds[kind].costs, state->losses->kinds[kind].costs);
    }
    hd_load load = hd_rank_loads_sum(&state->loads);
    if (!state->cut_short && !state->main_cut_short && !crashed_or_hung(merge->job))
        hd_advise(state->collected, &load, merge->job->findings);
    discard(state);
}

const hd_part hd_part_verdict = {
    .begin = begin,
    .survey = survey,
    .add = add,
    .end = end,
    .sharing = &(const hd_sharing){foresee, collect, hand_over, take_over, discard}};
