#include "host/fault/stall.h"

#define SLOW_CURE "If it is only slow, raise --hang-after or call heddle_progress()."

/* A rank that could be holding the others up. */
typedef struct {
    const hd_process_snapshot *snapshot;
    bool is_awaited, waits;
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

static bool goes_on_by_itself(const hd_waiter *waiter)
{
    return waiter->doing == HD_DOING_WORK || waiter->doing == HD_DOING_SLEEP;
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
                         hd_rank_set_contains(found->waiting, snapshot->rank)};
        g_array_append_val(found->suspects, added);
    }
}

static int standing(const suspect *one)
{
    return 2 * !one->waits + one->is_awaited;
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

static char *activity_of(const hd_waiter *waiter, const hd_process_snapshot *snapshot)
{
    if (!waiter)
        return g_strdup_printf("does not answer: process %d on %s is stopped or out of reach",
                               snapshot->pid, snapshot->host);
    g_autofree char *words = hd_wait_words(waiter);
    if (is_in_mpi(waiter))
        return g_strconcat(waiter->doing == HD_DOING_POLL ? "keeps " : "is in ", words, NULL);
    if (waiter->doing == HD_DOING_COLLECTIVE)
        return g_strconcat("is ", words, NULL);
    if (waiter->doing == HD_DOING_CHILD)
        return g_strdup("waits for a child process");
    if (!goes_on_by_itself(waiter))
        return g_strdup("sleeps with no time limit");
    return g_strconcat(waiter->doing == HD_DOING_WORK ? "is busy" : "sleeps",
                       snapshot->exit_record.mpi_phase ? ", and does not communicate" : "", NULL);
}

static hd_finding *explain_hang(const hd_stall *stall, const hd_waiters *all, const survey *found)
{
    const suspect *worst = least_progressed(found->suspects);
    /* A large transfer and MPI's start may simply be slow. */
    bool is_mpi_at_work = found->all_matched && worst && (worst->waits || found->any_starting);
    if (!worst || (is_mpi_at_work && !stall->is_overdue))
        return NULL;
    const hd_process_snapshot *snapshot = worst->snapshot;
    const hd_waiter *culprit = hd_waiter_of_rank(all, snapshot->rank);
    g_autoptr(hd_rank_set) ranks = hd_rank_set_of(snapshot->rank, snapshot->rank);
    g_autofree char *name =
        snapshot->ranks > 1 ? hd_rank_set_label(ranks) : g_strdup(snapshot->program);
    g_autofree char *activity = activity_of(culprit, snapshot);
    const char *role = worst->is_awaited     ? ", which others wait for,"
                       : snapshot->ranks > 1 ? ", which has come least far,"
                                             : "";
    bool may_be_slow = culprit && (goes_on_by_itself(culprit) || is_mpi_at_work);
    hd_finding *finding = hd_stall_finding(stall, all, HD_FINDING_HANG, ranks, culprit);
    hd_finding_say(finding, "Hang: no progress for %s; %s%s %s.%s", stall->duration, name, role,
                   activity, may_be_slow ? "\n" SLOW_CURE : "");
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
