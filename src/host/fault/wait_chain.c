#include "host/fault/wait_chain.h"

#include "host/fault/kin.h"
#include "host/fault/whereabouts.h"
#include "host/util/figures.h"

#include <string.h>

#define LONGEST_CHAIN 64

/* No thread is left that could wake it. */
static bool awaits_lost_threads(const hd_waiter *waiter)
{
    return waiter->snapshot->lost_threads && waiter->snapshot->threads->len == 1 &&
           waiter->doing == HD_DOING_DORMANT;
}

static bool is_on_file(const hd_waiter *waiter)
{
    return waiter->doing == HD_DOING_INPUT && hd_obstacle_is_file(waiter->thread->obstacle);
}

/* A shell may stand between the two, unmeasured. */
static bool may_descend(const hd_process_snapshot *child, const hd_process_snapshot *elder)
{
    return child->start_epoch_ns > elder->start_epoch_ns && child->rank == elder->rank &&
           g_strcmp0(child->host, elder->host) == 0;
}

static bool is_awaited_by(const hd_waiter *other, const hd_waiter *waiter)
{
    bool is_fellow = other->snapshot == waiter->snapshot;
    switch (waiter->doing) {
    case HD_DOING_LOCK:
    case HD_DOING_JOIN:
        return is_fellow && other->thread->number == waiter->thread->wait.other_thread;
    case HD_DOING_CHILD:
        return may_descend(other->snapshot, waiter->snapshot) && other->thread->number == 0;
    default:
        /* A team waits for its members. Any other sleep may be for a pool's result. */
        if (is_fellow)
            return waiter->thread->obstacle == HD_OBSTACLE_TEAM &&
                   (is_on_file(other) || other->doing == HD_DOING_CHILD);
        return (waiter->doing == HD_DOING_DORMANT || waiter->doing == HD_DOING_INPUT) &&
               may_descend(other->snapshot, waiter->snapshot) && awaits_lost_threads(other);
    }
}

/* Of several children, one with a fault of its own comes first. */
static int claim_of(const hd_waiter *other, const hd_waiter *waiter)
{
    return 4 * awaits_lost_threads(other) +
           2 * (other->snapshot->parent_pid == waiter->snapshot->pid) + is_on_file(other);
}

static const hd_waiter *next_in_chain(const hd_waiters *all, const hd_wait_chain *chain,
                                      const GPtrArray *seen)
{
    const hd_waiter *waiter = chain->last, *next = NULL;
    if (is_on_file(waiter)) {
        next = chain->other_end.holder ? hd_waiter_of_process(all, chain->other_end.holder) : NULL;
        return next && next->snapshot != waiter->snapshot &&
                       !g_ptr_array_find((GPtrArray *)seen, next, NULL)
                   ? next
                   : NULL;
    }
    for (guint i = 0; i < all->waiters->len; i++) {
        const hd_waiter *other = HD_WAITER(all, i);
        if (is_awaited_by(other, waiter) && !g_ptr_array_find((GPtrArray *)seen, other, NULL) &&
            (!next || claim_of(other, waiter) > claim_of(next, waiter)))
            next = other;
    }
    return next;
}

hd_wait_chain hd_follow_waits(const hd_stall *stall, const hd_waiters *all, const hd_waiter *first)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    hd_wait_chain chain = {0}, on_file = {0};
    for (const hd_waiter *waiter = first; waiter && seen->len < LONGEST_CHAIN;
         waiter = next_in_chain(all, &chain, seen)) {
        g_ptr_array_add(seen, (gpointer)waiter);
        chain = (hd_wait_chain){.last = waiter};
        if (awaits_lost_threads(waiter))
            return (hd_wait_chain){waiter, HD_CAUSE_FORK_WITH_THREADS, {0}};
        if (is_on_file(waiter))
            chain = on_file = (hd_wait_chain){
                waiter, HD_CAUSE_BLOCKED_ON_FILE,
                hd_other_end_of(stall->snapshots, waiter->snapshot, waiter->thread)};
    }
    /* Whatever the holder of the other end is doing, the file is what ties it to the hang. */
    return on_file.last ? on_file : chain;
}

static void explain_fork(const hd_stall *stall, const hd_waiter *child, const char *lead,
                         hd_finding *finding)
{
    const hd_process_snapshot *snapshot = child->snapshot;
    hd_finding_say(finding,
                   "%s waits for threads that it did not inherit.\nIts parent had %s at the fork "
                   "shown, and a fork copies only the thread that calls it.",
                   lead, hd_count_of(snapshot->lost_threads, "other thread").text);
    hd_finding_move(finding, hd_snapshot_stack(stall->paths, snapshot->fork_path),
                    "the child waits here");
    finding->cure = g_strdup(
        child->thread->runs_python
            ? "Start the children with `multiprocessing.set_start_method(\"spawn\")`, or before "
              "any "
              "thread starts."
            : "Fork before any thread starts, or have the child call exec before it uses OpenMP or "
              "a lock.");
}

static char *other_end_words(const hd_stall *stall, const hd_waiters *all,
                             const hd_wait_chain *chain)
{
    const hd_other_end *end = &chain->other_end;
    const char *thing =
        chain->last->thread->obstacle == HD_OBSTACLE_FILE_LOCK ? "The lock" : "The other end";
    if (!end->holder)
        return end->is_known
                   ? g_strdup_printf("\n%s is held by no process that heddle measures.", thing)
                   : g_strdup("");
    if (end->holder == chain->last->snapshot)
        return g_strdup_printf("\n%s is held only by that process itself.", thing);
    g_autofree char *name = hd_snapshot_words(stall->snapshots, end->holder);
    g_autofree char *activity =
        hd_activity_words(hd_waiter_of_process(all, end->holder), end->holder);
    return g_strdup_printf("\n%s is held by %s, which %s.", thing, name, activity);
}

static const char *file_cure(const hd_wait_chain *chain)
{
    const hd_thread_snapshot *thread = chain->last->thread;
    bool holds_both = chain->other_end.holder == chain->last->snapshot;
    switch (thread->obstacle) {
    case HD_OBSTACLE_OPEN:
        return "Have another process open this FIFO from its other end, or use a plain file.";
    case HD_OBSTACLE_FILE_LOCK:
        return "Have the holder release the lock before it waits for anything else.";
    case HD_OBSTACLE_WRITE:
        return "Have the other end read this data before it waits for anything else.";
    case HD_OBSTACLE_READ:
        if (thread->descriptor == 0 && !chain->other_end.holder)
            return "Give the program its input, as with `< FILE`. Most launchers pass it only to "
                   "rank 0.";
        return holds_both ? "Close the end that this process does not use, or no end of file comes."
                          : "Have the other end send this data, or close its end.";
    default:
        return "Check that the other side has started, and that it uses the same address.";
    }
}

void hd_explain_chain(const hd_stall *stall, const hd_waiters *all, const hd_wait_chain *chain,
                      const char *lead, hd_finding *finding)
{
    finding->cause = chain->cause;
    if (chain->cause == HD_CAUSE_FORK_WITH_THREADS) {
        explain_fork(stall, chain->last, lead, finding);
        return;
    }
    g_autofree char *wait = hd_wait_words(chain->last), *other = other_end_words(stall, all, chain);
    const char *address = chain->other_end.address;
    hd_finding_say(finding, "%s is %s%s%s.%s", lead, wait, *address ? " to " : "", address, other);
    finding->cure = g_strdup(file_cure(chain));
}
