#include "host/fault/stall_words.h"

#include "core/base/string_builder.h"
#include "core/format/mpi_table.h"
#include "host/fault/comm_book.h"
#include "host/fault/whereabouts.h"
#include "host/model/id_map.h"

/* Each wait with a peer of its own makes a group, so later ones go by their function alone. */
#define PEERS_NAMED 128
/* The search for the other party of mismatched collectives visits every thread. */
#define MOST_RIVAL_SEARCHES 64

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

const char *hd_lock_noun(const hd_waiter *waiter)
{
    switch (waiter->thread->obstacle) {
    case HD_OBSTACLE_SPIN_LOCK:
        return "a spin lock";
    case HD_OBSTACLE_RWLOCK:
        return "a read-write lock";
    case HD_OBSTACLE_SECTION:
        return "a critical section";
    case HD_OBSTACLE_OPENMP_LOCK:
        return "an OpenMP lock";
    default:
        return "a mutex";
    }
}

static char *file_words(const hd_thread_snapshot *thread)
{
    static const char *const verbs[HD_OBSTACLE_COUNT] = {
        [HD_OBSTACLE_READ] = "read from",   [HD_OBSTACLE_WRITE] = "write to",
        [HD_OBSTACLE_OPEN] = "open",        [HD_OBSTACLE_FILE_LOCK] = "lock",
        [HD_OBSTACLE_ACCEPT] = "accept on", [HD_OBSTACLE_CONNECT] = "connect"};
    static const char *const standard[] = {"standard input", "standard output", "standard error"};
    const char *name = (size_t)thread->descriptor < G_N_ELEMENTS(standard)
                           ? standard[thread->descriptor]
                       : g_str_has_prefix(thread->file, "pipe:[")   ? "a pipe"
                       : g_str_has_prefix(thread->file, "socket:[") ? "a socket"
                       : *thread->file                              ? thread->file
                                                                    : "a file";
    g_autofree char *valid = g_strdelimit(g_utf8_make_valid(name, -1), "\r\n", ' ');
    return g_strdup_printf("waiting to %s %s", verbs[thread->obstacle], valid);
}

char *hd_wait_words(const hd_waiter *waiter)
{
    uint32_t own = waiter->thread->number, other = waiter->thread->wait.other_thread;
    switch (waiter->doing) {
    case HD_DOING_MPI:
    case HD_DOING_POLL:
        return mpi_words(waiter);
    case HD_DOING_COLLECTIVE:
        return g_strdup("waiting in torch.distributed");
    case HD_DOING_LOCK:
        return g_strdup_printf("thread %u wants %s of thread %u", own, hd_lock_noun(waiter), other);
    case HD_DOING_JOIN:
        return g_strdup_printf("thread %u joins thread %u", own, other);
    case HD_DOING_INPUT:
        return hd_obstacle_is_file(waiter->thread->obstacle) ? file_words(waiter->thread) : NULL;
    default:
        return NULL;
    }
}

char *hd_activity_words(const hd_waiter *waiter, const hd_process_snapshot *snapshot)
{
    if (!waiter)
        return g_strdup_printf("does not answer: process %d on %s is stopped or out of reach",
                               snapshot->pid, snapshot->host);
    g_autofree char *words = hd_wait_words(waiter);
    if (hd_doing_is_mpi(waiter->doing))
        return g_strconcat(waiter->doing == HD_DOING_POLL ? "keeps " : "is in ", words, NULL);
    if (waiter->doing == HD_DOING_COLLECTIVE || (waiter->doing == HD_DOING_INPUT && words))
        return g_strconcat("is ", words, NULL);
    if (waiter->doing == HD_DOING_CHILD)
        return g_strdup("waits for a child process");
    if (!hd_waiter_goes_on(waiter))
        return g_strdup("sleeps with no time limit");
    return g_strconcat(waiter->doing == HD_DOING_WORK ? "is busy" : "sleeps",
                       snapshot->exit_record.mpi_phase ? ", and does not communicate" : "", NULL);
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
    if (hd_doing_is_mpi(waiter->doing) || waiter->doing == HD_DOING_COLLECTIVE)
        return 8;
    /* Beside a script, threads without Python frames are mostly those of its libraries. */
    return 4 * waiter->thread->runs_python + (waiter->doing == HD_DOING_WORK ? 3
                                              : waiter->doing == HD_DOING_SLEEP
                                                  ? 2
                                                  : waiter->doing != HD_DOING_JOIN);
}

const hd_waiter *hd_waiter_of_process(const hd_waiters *all, const hd_process_snapshot *snapshot)
{
    const hd_waiter *best = NULL;
    for (guint i = GPOINTER_TO_UINT(g_hash_table_lookup(all->firsts, snapshot));
         i < all->waiters->len && HD_WAITER(all, i)->snapshot == snapshot; i++) {
        const hd_waiter *waiter = HD_WAITER(all, i);
        if (!best || weight_of(waiter) > weight_of(best))
            best = waiter;
    }
    return best;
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

/* Many ranks of one entry wait for the same others, who are therefore looked up only once. */
typedef struct {
    const hd_waiters *all;
    hd_id_map *looked_up; /* by entry, communicator and collective: one plus the rank that asked */
    guint rival_searches;
} awaited_ranks;

static void add_rivals(const hd_waiters *all, const hd_operation_record *call, hd_rank_set *ranks)
{
    for (guint i = 0; i < all->waiters->len; i++) {
        const hd_operation_record *other = hd_waiter_collective(HD_WAITER(all, i));
        if (other && other->comm == call->comm && other->number == call->number &&
            !hd_collectives_agree(call, other))
            hd_rank_set_add(ranks, HD_WAITER(all, i)->snapshot->rank);
    }
}

static hd_rank_set *ranks_before_finalize(const hd_waiters *all)
{
    hd_rank_set *ranks = hd_rank_set_new();
    for (guint rank = 0; rank < all->ranks->len; rank++) {
        const hd_process_snapshot *snapshot = all->ranks->pdata[rank];
        if (snapshot && snapshot->exit_record.mpi_phase != HD_MPI_FINALIZING)
            hd_rank_set_add(ranks, (int32_t)rank);
    }
    return ranks;
}

/* For a collective, a receive from any rank, or with no `call` for MPI_Finalize. */
static void add_members(awaited_ranks *lookup, hd_finding *entry, int32_t rank,
                        const hd_operation_record *call)
{
    bool is_collective = call && call->kind == HD_OPERATION_COLLECTIVE;
    uint64_t comm = call ? call->comm : 0, number = is_collective ? call->number : UINT64_MAX;
    uint32_t own = (uint32_t)rank + 1;
    uint32_t first = hd_id_map_add(lookup->looked_up, (uintptr_t)entry ^ comm, number, own);
    if (first != own) {
        if (call && !is_collective)
            hd_rank_set_add(entry->waits_for, (int32_t)first - 1);
        return;
    }
    g_autoptr(hd_rank_set) self = hd_rank_set_of(rank, rank);
    g_autoptr(hd_rank_set) members = call ? hd_comm_book_late(lookup->all->comms, comm, number)
                                          : ranks_before_finalize(lookup->all);
    if (is_collective && !members->len && lookup->rival_searches++ < MOST_RIVAL_SEARCHES)
        add_rivals(lookup->all, call, members);
    g_autoptr(hd_rank_set) others = hd_rank_set_without(members, self);
    hd_rank_set_add_all(entry->waits_for, others);
}

static void add_wait(awaited_ranks *lookup, hd_finding *entry, const hd_waiter *waiter)
{
    bool is_for_thread = waiter->doing == HD_DOING_LOCK || waiter->doing == HD_DOING_JOIN;
    if (!is_for_thread && !hd_doing_is_mpi(waiter->doing))
        return;
    if (!entry->waits_for)
        entry->waits_for = hd_rank_set_new();
    const hd_operation_record *call =
        waiter->operation ? waiter->operation : hd_waiter_collective(waiter);
    if (is_for_thread) {
        hd_rank_set_add(entry->waits_for, waiter->snapshot->rank);
        entry->thread_wait =
            (hd_thread_wait){true, waiter->thread->number, waiter->thread->wait.other_thread};
    } else if (call && call->kind != HD_OPERATION_COLLECTIVE && call->peer >= 0) {
        hd_rank_set_add(entry->waits_for, call->peer);
    } else if (call || hd_waiter_is_finalizing(waiter)) {
        add_members(lookup, entry, waiter->snapshot->rank, call);
    }
}

/* Ranks that share a fault need not share a place. The others appear among the related entries. */
static void add_ranks_at_stack(const hd_stall *stall, awaited_ranks *lookup, hd_finding *finding,
                               const hd_rank_set *ranks)
{
    for (guint i = 0; i < lookup->all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(lookup->all, i);
        if (!hd_rank_set_contains(ranks, waiter->snapshot->rank))
            continue;
        g_autoptr(GArray) own = shown_stack(stall, waiter->thread->path);
        if (!hd_named_stacks_are_equal(own, finding->stack))
            continue;
        hd_rank_set_add(finding->ranks, waiter->snapshot->rank);
        add_wait(lookup, finding, waiter);
    }
    if (!finding->stack->len)
        hd_rank_set_add_all(finding->ranks, ranks);
    /* Several threads may be at that stack, so only `culprit` names one. */
    finding->thread_wait = (hd_thread_wait){0};
}

/* A rank's children have its number, but not its place. */
static char *child_words(const hd_waiter *waiter, const char *wait)
{
    return g_strdup_printf("its child %s%s%s", waiter->snapshot->program, wait ? ", " : "",
                           wait ? wait : "");
}

static void add_other_threads(const hd_stall *stall, awaited_ranks *lookup, hd_finding *finding,
                              const hd_waiter *culprit)
{
    hd_whereabouts *places = hd_whereabouts_new(stall->paths);
    g_autoptr(hd_id_map) pids = hd_id_map_new();
    for (guint i = 0; i < stall->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(stall->snapshots, i);
        hd_id_map_add(pids, g_str_hash(snapshot->host), snapshot->pid, 1);
    }
    guint peers = 0;
    for (guint i = 0; i < lookup->all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(lookup->all, i);
        bool has_peer = waiter->operation && waiter->operation->kind != HD_OPERATION_COLLECTIVE;
        bool is_brief = has_peer && ++peers > PEERS_NAMED;
        if (waiter == culprit)
            continue;
        g_autofree char *wait = is_brief ? NULL : hd_wait_words(waiter);
        bool foremost = wait && waiter->doing != HD_DOING_INPUT ? waiter->doing != HD_DOING_JOIN
                                                                : !waiter->thread->number;
        bool is_child = hd_id_map_find(pids, g_str_hash(waiter->snapshot->host),
                                       waiter->snapshot->parent_pid) &&
                        !waiter->snapshot->exit_record.mpi_phase;
        g_autofree char *words = is_child ? child_words(waiter, wait) : g_steal_pointer(&wait);
        add_wait(
            lookup,
            hd_whereabouts_add(places, waiter->snapshot->rank, waiter->thread, words, foremost),
            waiter);
    }
    for (guint i = 0; i < stall->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(stall->snapshots, i);
        if (snapshot->ending == HD_ENDING_UNSEEN && snapshot->exit_record.answered != stall->token)
            hd_whereabouts_add(places, snapshot->rank, hd_snapshot_leader(snapshot),
                               snapshot->was_killed ? "was killed" : "does not answer", true);
    }
    hd_whereabouts_finish(places, finding);
}

/* Whether all of these ranks have ended before MPI_Finalize. */
static bool are_dead(const hd_waiters *all, const hd_rank_set *ranks)
{
    for (guint i = 0; ranks && i < ranks->len; i++) {
        hd_rank_range range = g_array_index(ranks, hd_rank_range, i);
        for (guint rank = (guint)range.first; rank <= (guint)range.last; rank++) {
            const hd_process_snapshot *snapshot =
                rank < all->ranks->len ? all->ranks->pdata[rank] : NULL;
            if (!snapshot || hd_snapshot_is_alive(snapshot) ||
                snapshot->exit_record.mpi_phase == HD_MPI_FINALIZING)
                return false;
        }
    }
    return ranks && ranks->len;
}

hd_finding *hd_stall_finding(const hd_stall *stall, const hd_waiters *all, hd_finding_kind kind,
                             const hd_rank_set *ranks, const hd_waiter *culprit)
{
    g_autoptr(hd_id_map) looked_up = hd_id_map_new();
    awaited_ranks lookup = {all, looked_up, 0};
    hd_finding *finding =
        hd_finding_new(kind, NULL, NULL, shown_stack(stall, culprit ? culprit->thread->path : 0));
    add_ranks_at_stack(stall, &lookup, finding, ranks);
    g_autofree char *words = culprit ? hd_wait_words(culprit) : NULL;
    if (words) {
        finding->culprit =
            hd_finding_of_rank(HD_FINDING_RELATED, culprit->snapshot->rank, words, NULL);
        add_wait(&lookup, finding->culprit, culprit);
    }
    add_other_threads(stall, &lookup, finding, culprit);
    if (are_dead(all, ranks) || are_dead(all, finding->waits_for))
        finding->cause = HD_CAUSE_DEAD_PROCESS;
    return finding;
}
