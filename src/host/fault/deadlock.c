/* Of the threads that can never go on, picks those at fault, trying the plainest reasons first. */
#include "core/format/mpi_table.h"
#include "host/fault/comm_book.h"
#include "host/fault/stall_words.h"
#include "host/model/id_map.h"

#include <inttypes.h>

#define COLLECTIVES_TRIED 64
#define SAME_ORDER_CURE \
    "Have every rank of the communicator call the same collectives, in one order."

typedef struct {
    const hd_stall *stall;
    const hd_waiters *all;
    GPtrArray *stuck; /* const hd_waiter */
} deadlock;

#define STUCK(found, i) ((const hd_waiter *)g_ptr_array_index((found)->stuck, i))

static bool is_kind(const hd_waiter *waiter, hd_operation_kind kind)
{
    return waiter->operation && waiter->operation->kind == kind;
}

/* Takes over `reason`. `ranks` may be NULL for the culprit's alone, and `cure` for none. */
static hd_finding *conclude(const deadlock *found, const hd_waiter *culprit,
                            const hd_rank_set *ranks, const hd_operation_record *operation,
                            char *reason, const char *cure)
{
    g_autofree char *owned = reason;
    g_autoptr(hd_rank_set) one = hd_rank_set_new();
    if (!ranks)
        hd_rank_set_add(one, culprit->snapshot->rank);
    g_autofree char *comm =
        operation ? hd_comm_words(found->stall, found->all, operation->comm) : NULL;
    hd_finding *finding = hd_stall_finding(found->stall, found->all, HD_FINDING_DEADLOCK,
                                           ranks ? ranks : one, culprit);
    hd_finding_say(finding, "Deadlock%s%s: %s.", comm ? " on " : "", comm ? comm : "", owned);
    finding->cure = finding->cause ? NULL : g_strdup(cure);
    return finding;
}

static hd_finding *wrong_tag(const deadlock *found)
{
    for (guint i = 0; i < found->stuck->len; i++) {
        const hd_waiter *waiter = STUCK(found, i);
        const hd_operation_record *receive = waiter->operation;
        int32_t tag;
        if (!is_kind(waiter, HD_OPERATION_RECEIVE) ||
            !hd_message_book_other_tag(found->all->book, waiter->snapshot->rank, receive, &tag))
            continue;
        g_autofree char *source = receive->peer == HD_ANY
                                      ? g_strdup("any rank")
                                      : g_strdup_printf("rank %d", receive->peer);
        return conclude(found, waiter, NULL, receive,
                        g_strdup_printf("rank %d waits for tag %d from %s, but was sent tag %d",
                                        waiter->snapshot->rank, receive->tag, source, tag),
                        "Give the send and the receive the same tag.");
    }
    return NULL;
}

/* The one stuck thread that `waiter` waits for, as an index plus one; 0 if there is none. */
static guint successor(const hd_id_map *index, const hd_waiter *waiter)
{
    if (waiter->doing == HD_DOING_LOCK || waiter->doing == HD_DOING_JOIN)
        return hd_id_map_find(index, (uintptr_t)waiter->snapshot,
                              waiter->thread->wait.other_thread);
    return waiter->operation && !is_kind(waiter, HD_OPERATION_COLLECTIVE)
               ? hd_id_map_find(index, 0, (uint32_t)waiter->operation->peer)
               : 0;
}

static hd_finding *describe_cycle(const deadlock *found, const hd_id_map *index, guint start)
{
    g_autoptr(hd_rank_set) ranks = hd_rank_set_new(), threads = hd_rank_set_new();
    const hd_waiter *culprit = STUCK(found, start - 1), *next = culprit;
    bool only_sends = true, only_locks = true;
    do {
        hd_rank_set_add(ranks, next->snapshot->rank);
        hd_rank_set_add(threads, (int32_t)next->thread->number);
        only_sends &= is_kind(next, HD_OPERATION_SEND);
        only_locks &= next->doing == HD_DOING_LOCK;
        culprit = culprit->doing == HD_DOING_JOIN ? next : culprit;
        next = STUCK(found, successor(index, next) - 1);
    } while (next != STUCK(found, start - 1));

    g_autofree char *who = hd_rank_set_label(ranks), *numbers = hd_rank_set_format(threads);
    g_autofree char *words = hd_wait_words(culprit);
    const char *owner = culprit->snapshot->ranks > 1 ? who : culprit->snapshot->program;
    if (culprit->operation)
        return conclude(
            found, culprit, ranks, culprit->operation,
            hd_rank_set_size(ranks) == 1
                ? g_strdup_printf("%s waits for itself in %s", who, words)
                : g_strdup_printf("%s %s.\nRank %d waits in %s", who,
                                  only_sends ? "send in a cycle, and none of them receives"
                                             : "wait for each other's messages",
                                  culprit->snapshot->rank, words),
            "Post the receive with MPI_Irecv, send, and only then wait. Or use MPI_Sendrecv.");
    const char *lock = hd_lock_noun(culprit);
    bool is_mutex = culprit->thread->obstacle <= HD_OBSTACLE_MUTEX;
    g_autofree char *how = g_strdup_printf(only_locks ? "each hold %s that another wants"
                                                      : "wait for each other, in a join and %s",
                                           only_locks && !is_mutex ? "a lock" : lock);
    if (hd_rank_set_size(threads) > 1)
        return conclude(
            found, culprit, ranks, NULL,
            g_strdup_printf("threads %s of %s %s.\nHere %s", numbers, owner, how, words),
            !only_locks ? "Release the lock before joining a thread that needs it."
            : is_mutex  ? "Take these mutexes in the same order everywhere."
                        : "Take these locks in the same order everywhere.");
    bool is_section = culprit->thread->obstacle == HD_OBSTACLE_SECTION;
    hd_finding *finding = conclude(
        found, culprit, ranks, NULL,
        g_strdup_printf("thread %s of %s %s %s that it holds", numbers, owner,
                        is_section ? "enters" : "locks", lock),
        is_mutex ? NULL
        : is_section
            ? "Give the inner `omp critical` a name of its own, or leave the outer one first."
            : "Release the lock before taking it again.");
    finding->cause = HD_CAUSE_OWN_LOCK;
    return finding;
}

static hd_finding *cycle(const deadlock *found)
{
    g_autoptr(hd_id_map) index = hd_id_map_new();
    for (guint i = 0; i < found->stuck->len; i++) {
        const hd_waiter *waiter = STUCK(found, i);
        hd_id_map_add(index, (uintptr_t)waiter->snapshot, waiter->thread->number, i + 1);
        if (waiter->doing == HD_DOING_MPI)
            hd_id_map_add(index, 0, (uint32_t)waiter->snapshot->rank, i + 1);
    }
    g_autofree guint *walk_of = g_new0(guint, found->stuck->len + 1);
    for (guint walk = 1; walk <= found->stuck->len; walk++) {
        guint at = walk;
        for (; at && !walk_of[at]; at = successor(index, STUCK(found, at - 1)))
            walk_of[at] = walk;
        if (at && walk_of[at] == walk)
            return describe_cycle(found, index, at);
    }
    return NULL;
}

static char *collective_words(const hd_operation_record *call, bool with_root)
{
    const char *name = hd_mpi_descriptions[call->function].name;
    return with_root ? g_strdup_printf("%s with root %d", name, call->peer) : g_strdup(name);
}

/* The smaller party is taken to be the mistaken one. */
static hd_finding *mismatch(const deadlock *found)
{
    const hd_waiter *odd = NULL;
    for (guint i = 0; i < found->stuck->len && !odd; i++)
        odd = STUCK(found, i)->rival ? STUCK(found, i) : NULL;
    if (!odd || !odd->operation || !odd->rival)
        return NULL;
    const hd_operation_record *calls[] = {odd->operation, odd->rival};
    g_autoptr(hd_rank_set) first = hd_rank_set_new(), second = hd_rank_set_new();
    hd_rank_set *parties[] = {first, second};
    for (guint i = 0; i < found->all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(found->all, i);
        const hd_operation_record *own = hd_waiter_collective(waiter);
        for (int side = 0; own && side < 2; side++) {
            if (own->comm == calls[side]->comm && own->number == calls[side]->number &&
                own->function == calls[side]->function && own->peer == calls[side]->peer)
                hd_rank_set_add(parties[side], waiter->snapshot->rank);
        }
    }
    int few = hd_rank_set_size(second) <= hd_rank_set_size(first);
    bool by_root = calls[0]->function == calls[1]->function;
    g_autofree char *who = hd_rank_set_label(parties[few]),
                    *others = hd_rank_set_label(parties[!few]);
    g_autofree char *what = collective_words(calls[few], by_root);
    g_autofree char *instead = collective_words(calls[!few], by_root);
    const hd_waiter *culprit =
        hd_waiter_of_rank(found->all, g_array_index(parties[few], hd_rank_range, 0).first);
    return conclude(found, culprit, parties[few], calls[0],
                    g_strdup_printf("as collective %" PRIu64 ", %s called %s but %s called %s",
                                    calls[0]->number, who, what, others, instead),
                    by_root ? "Give every rank the same root." : SAME_ORDER_CURE);
}

/* Where two collectives wait for each other, either may be the one that was skipped. */
static char *wait_instead(const deadlock *found, const hd_waiter *culprit, uint64_t skipped_comm)
{
    g_autofree char *words = hd_wait_words(culprit);
    const hd_operation_record *call = culprit->operation;
    if (!words || !call || call->comm == skipped_comm)
        return g_steal_pointer(&words);
    g_autofree char *comm = hd_comm_words(found->stall, found->all, call->comm);
    if (call->kind != HD_OPERATION_COLLECTIVE)
        return g_strdup_printf("%s on %s", words, comm);
    g_autoptr(hd_rank_set) late = hd_comm_book_late(found->all->comms, call->comm, call->number);
    g_autofree char *who = hd_rank_set_label(late);
    return late->len ? g_strdup_printf("%s on %s, which %s never entered", words, comm, who)
                     : g_strdup_printf("%s on %s", words, comm);
}

/* Of the collectives that ranks are stuck in, the one that the fewest are missing from. */
static hd_finding *skipped_collective(const deadlock *found)
{
    g_autoptr(hd_id_map) seen = hd_id_map_new();
    g_autoptr(hd_rank_set) fewest = NULL;
    const hd_operation_record *skipped = NULL;
    for (guint i = 0, tried = 0; i < found->stuck->len && tried < COLLECTIVES_TRIED; i++) {
        const hd_operation_record *call = STUCK(found, i)->operation;
        if (!is_kind(STUCK(found, i), HD_OPERATION_COLLECTIVE) ||
            hd_id_map_add(seen, call->comm, call->number, i + 1) != i + 1)
            continue;
        tried++;
        g_autoptr(hd_rank_set) late =
            hd_comm_book_late(found->all->comms, call->comm, call->number);
        g_autoptr(hd_rank_set) never = hd_rank_set_new();
        for (guint j = 0; j < late->len; j++) {
            hd_rank_range range = g_array_index(late, hd_rank_range, j);
            for (int32_t rank = range.first; rank <= range.last; rank++) {
                if (hd_wait_graph_is_stuck(found->all->graph, g_array_index(found->all->rank_nodes,
                                                                            hd_wait_node, rank)))
                    hd_rank_set_add(never, rank);
            }
        }
        if (never->len && (!fewest || hd_rank_set_size(never) < hd_rank_set_size(fewest))) {
            g_clear_pointer(&fewest, g_array_unref);
            fewest = g_steal_pointer(&never);
            skipped = call;
        }
    }
    if (!skipped)
        return NULL;
    g_autofree char *who = hd_rank_set_label(fewest);
    const hd_waiter *culprit =
        hd_waiter_of_rank(found->all, g_array_index(fewest, hd_rank_range, 0).first);
    g_autofree char *words = culprit ? wait_instead(found, culprit, skipped->comm) : NULL;
    return conclude(found, culprit, fewest, skipped,
                    g_strdup_printf("%s never entered collective %" PRIu64 ", %s.\nRank %d %s%s",
                                    who, skipped->number,
                                    hd_mpi_descriptions[skipped->function].name,
                                    g_array_index(fewest, hd_rank_range, 0).first,
                                    words ? "waits instead: " : "has ended", words ? words : ""),
                    SAME_ORDER_CURE);
}

/* It waits for ranks that have finished, or for any of several that are stuck. */
static hd_finding *unanswered(const deadlock *found)
{
    const hd_waiter *culprit = STUCK(found, 0);
    for (guint i = 0; i < found->stuck->len; i++) {
        const hd_operation_record *operation = STUCK(found, i)->operation;
        if (!operation)
            continue;
        culprit = culprit->operation ? culprit : STUCK(found, i);
        const hd_process_snapshot *peer = (guint)operation->peer < found->all->ranks->len
                                              ? found->all->ranks->pdata[operation->peer]
                                              : NULL;
        if (!peer || peer->exit_record.mpi_phase != HD_MPI_FINALIZING)
            continue;
        g_autofree char *words = hd_wait_words(STUCK(found, i));
        return conclude(found, STUCK(found, i), NULL, operation,
                        g_strdup_printf("rank %d waits in %s, but rank %d has called MPI_Finalize",
                                        STUCK(found, i)->snapshot->rank, words, peer->rank),
                        "Match every send with a receive before MPI_Finalize.");
    }
    g_autofree char *words = hd_wait_words(culprit);
    return conclude(found, culprit, NULL, culprit->operation,
                    g_strdup_printf("rank %d waits in %s, and no rank can ever answer",
                                    culprit->snapshot->rank, words),
                    NULL);
}

hd_finding *hd_explain_deadlock(const hd_stall *stall, const hd_waiters *all)
{
    g_autoptr(GPtrArray) stuck = g_ptr_array_new();
    bool in_mpi = false;
    for (guint i = 0; i < all->waiters->len; i++) {
        hd_waiter *waiter = HD_WAITER(all, i);
        if (hd_wait_graph_is_stuck(all->graph, waiter->node) && !hd_waiter_is_finalizing(waiter)) {
            g_ptr_array_add(stuck, waiter);
            in_mpi |= waiter->doing == HD_DOING_MPI;
        }
    }
    deadlock found = {stall, all, stuck};
    hd_finding *(*const reasons[])(const deadlock *) = {wrong_tag, cycle, mismatch,
                                                        skipped_collective};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        hd_finding *finding = reasons[i](&found);
        if (finding)
            return finding;
    }
    /* Joining a thread that is in MPI_Finalize is no deadlock. */
    return in_mpi ? unanswered(&found) : NULL;
}
