/* Stores the account of each process's thread time. */
#include "host/account/accounting.h"
#include "host/merge/part.h"

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return g_new0(hd_accountant, 1);
}

static void add(void *state, hd_merge *merge, hd_merged_process *merged)
{
    hd_accountant *accountant = state;
    /* The metrics have their ids only after the survey. */
    if (!accountant->roles)
        *accountant = hd_accountant_for(merge->job);
    for (guint t = 0; t < merged->threads->len; t++) {
        hd_time_account account = hd_account_of_costs(
            accountant, g_array_index(merged->threads, hd_thread_profile, t).costs);
        hd_time_account_add(&merged->process->account, &account);
    }
}

static void discard(void *state)
{
    hd_accountant_clear(state);
    g_free(state);
}

static void end(void *state, G_GNUC_UNUSED hd_merge *merge)
{
    discard(state);
}

const hd_part hd_part_account = {
    .begin = begin, .add = add, .end = end, .sharing = &(const hd_sharing){.discard = discard}};
