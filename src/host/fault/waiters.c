#include "host/fault/waiters.h"

#include "core/format/mpi_table.h"
#include "host/fault/comm_book.h"
#include "host/model/id_map.h"

#define SNAPSHOT(snapshots, i) ((hd_process_snapshot *)g_ptr_array_index(snapshots, i))
#define OPERATION(snapshot, i) (&g_array_index((snapshot)->operations, hd_operation_record, i))
#define RANK_NODE(all, rank) g_array_index((all)->rank_nodes, hd_wait_node, rank)

/* Two living processes with one rank belong to two jobs, whose messages cannot be told apart. */
static void list_ranks(hd_waiters *all, const GPtrArray *snapshots)
{
    uint64_t start_ns = UINT64_MAX;
    for (guint i = 0; i < snapshots->len; i++) {
        if (hd_snapshot_is_alive(SNAPSHOT(snapshots, i)) &&
            SNAPSHOT(snapshots, i)->exit_record.mpi_phase)
            start_ns = MIN(start_ns, SNAPSHOT(snapshots, i)->start_epoch_ns);
    }
    for (guint i = 0; i < snapshots->len; i++) {
        hd_process_snapshot *snapshot = SNAPSHOT(snapshots, i);
        if (!snapshot->exit_record.mpi_phase ||
            (!hd_snapshot_is_alive(snapshot) && snapshot->end_epoch_ns < start_ns))
            continue;
        g_ptr_array_set_size(all->ranks, MAX((int)all->ranks->len, snapshot->rank + 1));
        if (all->ranks->pdata[snapshot->rank]) {
            g_ptr_array_set_size(all->ranks, 0);
            return;
        }
        all->ranks->pdata[snapshot->rank] = snapshot;
    }
}

bool hd_waiter_is_finalizing(const hd_waiter *waiter)
{
    return waiter->doing == HD_DOING_MPI && waiter->thread->wait.function == HEDDLE_MPI_Finalize;
}

static bool is_rank(const hd_waiters *all, const hd_process_snapshot *snapshot)
{
    return (guint)snapshot->rank < all->ranks->len && all->ranks->pdata[snapshot->rank] == snapshot;
}

/* While one thread is in MPI, the others matter only if they may call MPI too. A dormant one wakes
 * only by another's doing. */
static void add_snapshot(hd_waiters *all, const hd_process_snapshot *snapshot)
{
    hd_wait_node process = hd_wait_graph_add(all->graph, false);
    guint first = all->waiters->len;
    g_hash_table_insert(all->firsts, (gpointer)snapshot, GUINT_TO_POINTER(first));
    bool in_mpi = false;
    for (guint i = 0; i < snapshot->threads->len; i++) {
        const hd_thread_snapshot *thread = hd_snapshot_thread_at(snapshot, i);
        hd_doing doing = thread->wait.doing;
        doing = doing == HD_DOING_MPI && thread->in_callback ? HD_DOING_WORK : doing;
        hd_waiter added = {.snapshot = snapshot,
                           .thread = thread,
                           .doing = doing,
                           .node = hd_wait_graph_add(all->graph, true),
                           .process_node = process};
        g_array_append_val(all->waiters, added);
        in_mpi |= doing == HD_DOING_MPI;
    }
    for (guint i = first; i < all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(all, i);
        if (!in_mpi || waiter->doing == HD_DOING_MPI ||
            (snapshot->exit_record.concurrent && waiter->doing != HD_DOING_DORMANT))
            hd_wait_graph_link(all->graph, process, waiter->node);
    }
    if (!snapshot->exit_record.steady || first == all->waiters->len)
        hd_wait_graph_link(all->graph, process, HD_WAIT_FREE);
    if (is_rank(all, snapshot))
        RANK_NODE(all, snapshot->rank) = process;
}

static bool synchronises(const hd_operation_record *operation)
{
    switch (hd_mpi_descriptions[operation->function].base) {
    case HEDDLE_MPI_Barrier:
    case HEDDLE_MPI_Allreduce:
    case HEDDLE_MPI_Allgather:
    case HEDDLE_MPI_Alltoall:
    case HEDDLE_MPI_Comm_split:
        return true;
    default:
        return false;
    }
}

/* `certain` says that the operation cannot have finished yet. */
static hd_wait_node awaited_by(const hd_waiters *all, const hd_waiter *waiter,
                               const hd_operation_record *operation, bool *certain)
{
    if (operation->kind == HD_OPERATION_COLLECTIVE) {
        const hd_snapshot_comm *comm = hd_comm_book_find(all->comms, operation->comm);
        bool needs_all = synchronises(operation) && comm && !comm->member.inter;
        /* An empty nonblocking collective finishes at once. */
        *certain = needs_all && hd_mpi_descriptions[operation->function].base == HEDDLE_MPI_Barrier;
        return hd_comm_book_node(all->comms, operation->comm, operation->number, needs_all);
    }
    hd_match match = hd_message_book_match(all->book, waiter->snapshot->rank, operation);
    *certain = match == HD_MATCH_MISSING;
    if (match == HD_MATCH_FOUND)
        return HD_WAIT_FREE;
    if (operation->peer == HD_ANY)
        return hd_comm_book_node(all->comms, operation->comm, UINT64_MAX, false);
    return (guint)operation->peer < all->ranks->len ? RANK_NODE(all, operation->peer)
                                                    : HD_WAIT_FREE;
}

/* A thread that polls may be caught in a new test before that has named anything. */
static bool is_named_by(const hd_waiter *waiter, const hd_operation_record *operation)
{
    uint64_t serial = waiter->thread->wait.serial;
    bool is_of_last_poll =
        waiter->doing == HD_DOING_POLL && operation->serial && operation->serial + 1 == serial;
    return operation->thread == waiter->thread->number &&
           (operation->serial == serial || is_of_last_poll);
}

/* A wait for several operations needs all that are certainly unfinished. Failing such, it ends
 * when the last unfinished one does, which may be any of them. */
static void link_mpi_wait(hd_waiters *all, hd_waiter *waiter)
{
    const hd_wait_record *wait = &waiter->thread->wait;
    hd_wait_node any = hd_wait_graph_add(all->graph, false);
    bool has_certain = false, has_any = false;
    for (guint i = 0; i < waiter->snapshot->operations->len; i++) {
        const hd_operation_record *operation = OPERATION(waiter->snapshot, i);
        if (!is_named_by(waiter, operation))
            continue;
        bool certain;
        hd_wait_node awaited = awaited_by(all, waiter, operation, &certain);
        certain &= awaited != HD_WAIT_FREE && !wait->wants_any;
        if (!waiter->operation ? awaited != HD_WAIT_FREE : certain && !has_certain)
            waiter->operation = operation;
        hd_wait_graph_link(all->graph, certain ? waiter->node : any, awaited);
        has_certain |= certain;
        has_any = true;
    }
    if (wait->opaque || !has_any)
        hd_wait_graph_link(all->graph, any, HD_WAIT_FREE);
    if (!has_certain)
        hd_wait_graph_link(all->graph, waiter->node, any);
}

/* A polling loop may give up by itself: its edges only show whom it waits for. */
static void link_poll(hd_waiters *all, hd_waiter *waiter)
{
    hd_wait_node own = waiter->node, either = hd_wait_graph_add(all->graph, false);
    waiter->node = hd_wait_graph_add(all->graph, true);
    link_mpi_wait(all, waiter);
    hd_wait_graph_link(all->graph, either, waiter->node);
    hd_wait_graph_link(all->graph, either, HD_WAIT_FREE);
    hd_wait_graph_link(all->graph, own, either);
    waiter->node = own;
}

static void link_waiter(hd_waiters *all, guint index)
{
    hd_waiter *waiter = HD_WAITER(all, index);
    const hd_process_snapshot *snapshot = waiter->snapshot;
    if (waiter->doing == HD_DOING_POLL && is_rank(all, snapshot))
        link_poll(all, waiter);
    if (!snapshot->exit_record.steady)
        return;
    if (hd_waiter_is_finalizing(waiter))
        hd_wait_graph_link(all->graph, waiter->node, HD_WAIT_NEVER);
    else if (waiter->doing == HD_DOING_MPI && is_rank(all, snapshot))
        link_mpi_wait(all, waiter);
    if (waiter->doing != HD_DOING_LOCK && waiter->doing != HD_DOING_JOIN)
        return;
    const hd_waiter *first = waiter - (waiter->thread - hd_snapshot_thread_at(snapshot, 0));
    for (guint i = 0; i < snapshot->threads->len; i++) {
        if (first[i].thread->number == waiter->thread->wait.other_thread)
            hd_wait_graph_link(all->graph, waiter->node, first[i].node);
    }
}

const hd_operation_record *hd_waiter_collective(const hd_waiter *waiter)
{
    const hd_wait_record *wait = &waiter->thread->wait;
    if (waiter->doing != HD_DOING_MPI || !waiter->snapshot->exit_record.steady)
        return NULL;
    for (guint i = 0; i < waiter->snapshot->operations->len; i++) {
        const hd_operation_record *operation = OPERATION(waiter->snapshot, i);
        if (operation->kind == HD_OPERATION_COLLECTIVE && operation->function == wait->function &&
            is_named_by(waiter, operation))
            return operation;
    }
    return NULL;
}

bool hd_collectives_agree(const hd_operation_record *one, const hd_operation_record *other)
{
    return hd_mpi_descriptions[one->function].base == hd_mpi_descriptions[other->function].base &&
           one->peer == other->peer;
}

/* Two different calls at one place in a communicator's order can never meet. */
static void link_mismatches(hd_waiters *all)
{
    g_autoptr(hd_id_map) firsts = hd_id_map_new();
    for (guint i = 0; i < all->waiters->len; i++) {
        hd_waiter *waiter = HD_WAITER(all, i);
        const hd_operation_record *own = hd_waiter_collective(waiter);
        if (!own || !is_rank(all, waiter->snapshot))
            continue;
        hd_waiter *first = HD_WAITER(all, hd_id_map_add(firsts, own->comm, own->number, i + 1) - 1);
        const hd_operation_record *other = hd_waiter_collective(first);
        if (hd_collectives_agree(own, other))
            continue;
        hd_wait_graph_link(all->graph, waiter->node, HD_WAIT_NEVER);
        hd_wait_graph_link(all->graph, first->node, HD_WAIT_NEVER);
        waiter->operation = first->rival = own;
        first->operation = waiter->rival = other;
    }
}

hd_waiters *hd_waiters_new(const GPtrArray *snapshots, uint64_t token)
{
    hd_waiters *all = g_new(hd_waiters, 1);
    *all = (hd_waiters){.graph = hd_wait_graph_new(),
                        .waiters = g_array_new(FALSE, FALSE, sizeof(hd_waiter)),
                        .firsts = g_hash_table_new(NULL, NULL),
                        .ranks = g_ptr_array_new(),
                        .rank_nodes = g_array_new(FALSE, TRUE, sizeof(hd_wait_node))};
    list_ranks(all, snapshots);
    g_array_set_size(all->rank_nodes, all->ranks->len);
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *snapshot = SNAPSHOT(snapshots, i);
        if (hd_snapshot_is_alive(snapshot) && snapshot->exit_record.answered == token)
            add_snapshot(all, snapshot);
        else if (is_rank(all, snapshot))
            RANK_NODE(all, snapshot->rank) =
                hd_wait_graph_add(all->graph, hd_snapshot_is_alive(snapshot));
    }
    all->book = hd_message_book_new(all->ranks);
    all->comms = hd_comm_book_new(all->ranks, all->rank_nodes, all->graph);
    for (guint i = 0; i < all->waiters->len; i++)
        link_waiter(all, i);
    link_mismatches(all);
    hd_wait_graph_solve(all->graph);
    return all;
}

void hd_waiters_free(hd_waiters *all)
{
    hd_comm_book_free(all->comms);
    hd_message_book_free(all->book);
    hd_wait_graph_free(all->graph);
    g_array_unref(all->waiters);
    g_hash_table_unref(all->firsts);
    g_ptr_array_unref(all->ranks);
    g_array_unref(all->rank_nodes);
    g_free(all);
}
