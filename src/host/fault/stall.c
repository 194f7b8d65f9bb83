#include "host/fault/stall.h"
#include "host/fault/kin.h"
#include "host/fault/wait_chain.h"

#include <string.h>

#define SLOW_CURE "If it is only slow, raise --hang-after or call heddle_progress()."

/* A rank that could be holding the others up. */
typedef struct {
    const hd_process_snapshot *snapshot;
    bool is_awaited, waits, goes_on;
} suspect;

typedef struct {
    GArray *suspects;
    hd_rank_set *waiting; /* in MPI */
    bool all_matched;     /* each of those waits has its partners, or they are not known */
    bool any_starting;
} survey;

static bool is_in_mpi(const hd_waiter *waiter)
{
    return hd_doing_is_mpi(waiter->doing);
}

static void note_waits(const hd_waiters *all, survey *found, GArray *starts)
{
    for (guint i = 0; i < all->waiters->len; i++) {
        const hd_waiter *waiter = HD_WAITER(all, i);
        if (waiter->doing == HD_DOING_COLLECTIVE) {
            hd_rank_set_add(found->waiting, waiter->snapshot->rank);
            found->all_matched = false;
        }
        if (!is_in_mpi(waiter))
            continue;
        g_array_append_val(starts, waiter->node);
        hd_rank_set_add(found->waiting, waiter->snapshot->rank);
        found->all_matched &= waiter->doing == HD_DOING_MPI && !waiter->operation;
        found->any_starting |= !waiter->snapshot->exit_record.mpi_phase;
    }
}

static bool goes_on(const hd_waiters *all, const hd_process_snapshot *snapshot)
{
    const hd_waiter *waiter = hd_waiter_of_process(all, snapshot);
    return waiter && hd_waiter_goes_on(waiter);
}

static void find_suspects(const hd_stall *stall, const hd_waiters *all, survey *found)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(hd_wait_node));
    note_waits(all, found, starts);
    g_autofree bool *reached = hd_wait_graph_reach(all->graph, starts);
    for (guint i = 0; i < stall->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(stall->snapshots, i);
        bool is_rank = (guint)snapshot->rank < all->ranks->len && all->ranks->pdata[snapshot->rank];
        if (!hd_snapshot_is_alive(snapshot) ||
            (is_rank && all->ranks->pdata[snapshot->rank] != snapshot))
            continue;
        suspect added = {snapshot,
                         is_rank &&
                             reached[g_array_index(all->rank_nodes, hd_wait_node, snapshot->rank)],
                         hd_rank_set_contains(found->waiting, snapshot->rank),
                         !is_rank && snapshot->ranks <= 1 && goes_on(all, snapshot)};
        g_array_append_val(found->suspects, added);
    }
}

static int standing(const suspect *one)
{
    return 4 * !one->waits + 2 * one->is_awaited + one->goes_on;
}

static const suspect *least_progressed(const GArray *suspects)
{
    const suspect *worst = NULL;
    for (guint i = 0; i < suspects->len; i++) {
        const suspect *next = &g_array_index(suspects, suspect, i);
        if (!worst || standing(next) > standing(worst) ||
            (standing(next) == standing(worst) &&
             next->snapshot->exit_record.progress < worst->snapshot->exit_record.progress))
            worst = next;
    }
    return worst;
}

/* A pool may miss a worker only when all the others have finished. Another program is missed soon.
 */
static bool may_be_missed(const GPtrArray *snapshots, const hd_process_snapshot *dead)
{
    const hd_process_snapshot *parent = hd_parent_of(snapshots, dead);
    return !parent || strcmp(parent->program, dead->program) == 0 ||
           parent->start_epoch_ns + parent->pulse.ran_ns < dead->end_epoch_ns + HD_RECOVERY_NS;
}

static bool has_lost_process(const GPtrArray *snapshots)
{
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *snapshot = g_ptr_array_index(snapshots, i);
        if (snapshot->exit_record.crash.kind == HD_CRASH_SIGNAL &&
            !hd_snapshot_is_alive(snapshot) && may_be_missed(snapshots, snapshot))
            return true;
    }
    const hd_process_snapshot *killed = hd_first_outlived(snapshots);
    return killed && may_be_missed(snapshots, killed);
}

static hd_finding *explain_hang(const hd_stall *stall, const hd_waiters *all, const survey *found)
{
    const suspect *worst = least_progressed(found->suspects);
    /* A large transfer and MPI's start may simply be slow. */
    bool is_mpi_at_work = found->all_matched && worst && (worst->waits || found->any_starting);
    if (!worst || (is_mpi_at_work && !stall->is_overdue))
        return NULL;
    const hd_process_snapshot *snapshot = worst->snapshot;
    hd_wait_chain chain = hd_follow_waits(stall, all, hd_waiter_of_process(all, snapshot));
    const hd_waiter *culprit = chain.last;
    snapshot = culprit ? culprit->snapshot : snapshot;
    g_autoptr(hd_rank_set) ranks = hd_rank_set_of(snapshot->rank, snapshot->rank);
    g_autofree char *name = hd_snapshot_words(stall->snapshots, snapshot);
    const char *role = worst->is_awaited     ? ", which others wait for,"
                       : snapshot->ranks > 1 ? ", which has come least far,"
                                             : "";
    bool may_be_slow = culprit && (hd_waiter_goes_on(culprit) || is_mpi_at_work);
    hd_finding *finding = hd_stall_finding(stall, all, HD_FINDING_HANG, ranks, culprit);
    g_autofree char *lead =
        g_strdup_printf("Hang: no progress for %s; %s%s", stall->duration, name, role);
    /* An idle worker of a pool is blocked on a pipe too. */
    bool lost_process = has_lost_process(stall->snapshots) && !may_be_slow &&
                        (!chain.cause || chain.other_end.holder);
    if (chain.cause && !lost_process) {
        hd_explain_chain(stall, all, &chain, lead, finding);
        return finding;
    }
    g_autofree char *activity = hd_activity_words(culprit, snapshot);
    hd_finding_say(finding, "%s %s.%s", lead, activity, may_be_slow ? "\n" SLOW_CURE : "");
    finding->cause = lost_process ? HD_CAUSE_DEAD_PROCESS : finding->cause;
    finding->cure = may_be_slow && !finding->cause ? g_strdup(SLOW_CURE) : NULL;
    return finding;
}

hd_finding *hd_explain_stall(const hd_stall *stall)
{
    g_autoptr(hd_waiters) all = hd_waiters_new(stall->snapshots, stall->token);
    hd_finding *finding = hd_explain_deadlock(stall, all);
    if (finding || !stall->is_suspect)
        return finding;
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    g_autoptr(hd_rank_set) waiting = hd_rank_set_new();
    survey found = {suspects, waiting, true, false};
    find_suspects(stall, all, &found);
    return explain_hang(stall, all, &found);
}
