#include "host/fault/stall_words.h"

#include "core/base/string_builder.h"
#include "core/format/mpi_table.h"
#include "host/fault/comm_book.h"
#include "host/fault/whereabouts.h"

/* Each wait with a peer of its own makes a group, so later ones go by their function alone. */
#define PEERS_NAMED 128

static char *mpi_words(const hd_waiter *waiter)
{
    const hd_operation_record *operation = waiter->operation;
    uint32_t function = waiter->thread->wait.function;
    GString *words = g_string_new(waiter->doing == HD_DOING_POLL ? "polling " : "");
    g_string_append(words, hd_mpi_descriptions[function].name);
    if (operation && operation->function != function)
        g_string_append_printf(words, " for %s", hd_mpi_descriptions[operation->function].name);
    if (operation && operation->kind != HD_OPERATION_COLLECTIVE) {
        g_string_append(words, operation->kind == HD_OPERATION_SEND ? " to " : " from ");
        if (operation->peer == HD_ANY)
            g_string_append(words, "any rank");
        else
            g_string_append_printf(words, "%d", operation->peer);
        if (operation->tag != HD_ANY)
            g_string_append_printf(words, ", tag %d", operation->tag);
    }
    return g_string_free(words, FALSE);
}

char *hd_wait_words(const hd_waiter *waiter)
{
    uint32_t own = waiter->thread->number, other = waiter->thread->wait.other_thread;
    switch (waiter->doing) {
    case HD_DOING_MPI:
    case HD_DOING_POLL:
        return mpi_words(waiter);
    case HD_DOING_LOCK:
        return g_strdup_printf("thread %u wants a mutex of thread %u", own, other);
    case HD_DOING_JOIN:
        return g_strdup_printf("thread %u joins thread %u", own, other);
    default:
        return NULL;
    }
}

char *hd_comm_words(const hd_stall *stall, const hd_waiters *all, uint64_t comm)
{
    if (comm == HD_WORLD_COMM)
        return g_strdup("MPI_COMM_WORLD");
    const hd_snapshot_comm *record = hd_comm_book_find(all->comms, comm);
    const hd_paths *paths = stall->paths;
    const hd_site *site =
        hd_paths_site(paths, hd_paths_path(paths, record ? record->made_at : 0)->site);
    if (site->file)
        return g_strdup_printf("the communicator made at %s:%u",
                               hd_file_name(hd_paths_file(paths, site->file)), site->line);
    if (site->function)
        return g_strdup_printf("a communicator made in %s",
                               hd_paths_function(paths, site->function)->name);
    return g_strdup("a communicator");
}

static int weight_of(const hd_waiter *waiter)
{
    return hd_doing_is_mpi(waiter->doing)    ? 4
           : waiter->doing == HD_DOING_WORK  ? 3
           : waiter->doing == HD_DOING_SLEEP ? 2
                                             : waiter->doing != HD_DOING_JOIN;
}

const hd_waiter *hd_waiter_of_rank(const hd_waiters *all, int32_t rank)
{
    const hd_waiter *best = NULL;
    for (guint i = 0; i < all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(all, i);
        if (waiter->snapshot->rank == rank && (!best || weight_of(waiter) > weight_of(best)))
            best = waiter;
    }
    return best;
}

static hd_named_stack *shown_stack(const hd_stall *stall, hd_id path)
{
    g_autoptr(GArray) stack = hd_snapshot_stack(stall->paths, path);
    return hd_stack_cut_at_mpi(stack);
}

/* Ranks that share a fault need not share a place. The others appear among the related entries. */
static char *ranks_at(const hd_stall *stall, const hd_waiters *all, const hd_rank_set *ranks,
                      const hd_named_stack *stack)
{
    g_autoptr(hd_rank_set) there = hd_rank_set_new();
    for (guint i = 0; i < all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(all, i);
        if (!hd_rank_set_contains(ranks, waiter->snapshot->rank))
            continue;
        g_autoptr(GArray) own = shown_stack(stall, waiter->thread->path);
        if (hd_named_stacks_are_equal(own, stack))
            hd_rank_set_add(there, waiter->snapshot->rank);
    }
    return hd_rank_set_format(stack->len ? there : ranks);
}

hd_finding *hd_stall_finding(const hd_stall *stall, const hd_waiters *all, const char *kind,
                             const hd_rank_set *ranks, const hd_waiter *culprit, char *message)
{
    hd_named_stack *stack = shown_stack(stall, culprit ? culprit->thread->path : 0);
    g_autofree char *list = ranks_at(stall, all, ranks, stack), *owned = message;
    hd_finding *finding = hd_finding_new(kind, list, owned, stack);
    hd_whereabouts *places = hd_whereabouts_new(stall->paths);
    guint peers = 0;
    for (guint i = 0; i < all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(all, i);
        bool has_peer = waiter->operation && waiter->operation->kind != HD_OPERATION_COLLECTIVE;
        bool is_brief = has_peer && ++peers > PEERS_NAMED;
        g_autofree char *words = waiter == culprit || is_brief ? NULL : hd_wait_words(waiter);
        if (waiter != culprit)
            hd_whereabouts_add(places, waiter->snapshot->rank, waiter->thread, words,
                               words ? waiter->doing != HD_DOING_JOIN : !waiter->thread->number);
    }
    for (guint i = 0; i < stall->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(stall->snapshots, i);
        if (snapshot->ending == HD_ENDING_UNSEEN && snapshot->exit_record.answered != stall->token)
            hd_whereabouts_add(places, snapshot->rank, hd_snapshot_leader(snapshot),
                               snapshot->was_killed ? "was killed" : "does not answer", true);
    }
    hd_whereabouts_finish(places, finding);
    return finding;
}
