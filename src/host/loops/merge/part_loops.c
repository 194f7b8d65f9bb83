/* Decodes the hot functions, and stores their loops. */
#include "host/loops/merge/judging.h"
#include "host/loops/stored_loops.h"

/* The registers of about this many ranks are enough, and those of all would not fit. */
#define SAMPLED_RANKS 16
#define MOST_REGISTER_SAMPLES (SAMPLED_RANKS * HD_REGISTER_SAMPLED_THREADS * HD_REGISTER_SAMPLES)

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return hd_addresses_new();
}

static void add(void *state, hd_merge *merge, hd_merged_process *merged)
{
    hd_addresses_add(state, merge, merged);
    /* An odd interval does not pick the same place on every host. */
    if (merged->process->rank % (merge->job->ranks / SAMPLED_RANKS | 1) == 0)
        hd_addresses_note_registers(merged);
}

static void collect(void *state, G_GNUC_UNUSED hd_merge *merge, const hd_merged_process *merged,
                    hd_buffer *note)
{
    if (((hd_addresses *)state)->registers->len < MOST_REGISTER_SAMPLES)
        hd_addresses_collect_registers(state, merged->index, note);
}

static void hand_over(void *state, hd_pass pass, GByteArray *sums)
{
    if (pass == HD_PASS_ADD)
        hd_addresses_put(state, sums);
}

static void take_over(void *state, hd_pass pass, hd_buffer *sums)
{
    if (pass == HD_PASS_ADD)
        hd_addresses_take(state, sums);
}

static void discard(void *state)
{
    hd_addresses_free(state);
}

static void end(void *state, hd_merge *merge)
{
    hd_addresses_sort(state);
    g_autoptr(hd_loops) loops = hd_judge_loops(merge, state);
    hd_loops_write(merge->writer, merge->step, loops);
    hd_addresses_free(state);
}

const hd_part hd_part_loops = {
    .begin = begin,
    .add = add,
    .end = end,
    .sharing = &(const hd_sharing){
        .collect = collect, .hand_over = hand_over, .take_over = take_over, .discard = discard}};
