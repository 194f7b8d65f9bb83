#include "host/fault/job_stacks.h"

#include <string.h>

static void free_problem(void *data)
{
    hd_stacks_problem *problem = data;
    g_array_unref(problem->ranks);
    g_free(problem->message);
    g_free(problem);
}

hd_rank_set *hd_job_stacks_add_problem(hd_job_stacks *stacks, const char *message)
{
    hd_stacks_problem *problem = g_hash_table_lookup(stacks->problems_by_message, message);
    if (!problem) {
        problem = g_new(hd_stacks_problem, 1);
        *problem = (hd_stacks_problem){hd_rank_set_new(), g_strdup(message)};
        g_ptr_array_add(stacks->problems, problem);
        g_hash_table_insert(stacks->problems_by_message, problem->message, problem);
    }
    return problem->ranks;
}

static const hd_thread_snapshot *find_thread(const hd_process_snapshot *snapshot, int32_t tid,
                                             guint likely)
{
    for (guint i = 0; i < snapshot->threads->len; i++) {
        const hd_thread_snapshot *thread =
            hd_snapshot_thread_at(snapshot, (likely + i) % snapshot->threads->len);
        if (thread->tid == tid)
            return thread;
    }
    return NULL;
}

static hd_named_stack *outside_mpi(const hd_paths *paths, const hd_thread_snapshot *thread)
{
    g_autoptr(GArray) stack = hd_paths_borrow_stack(paths, thread->path);
    return hd_stack_cut_at_mpi(stack);
}

/* The innermost line may differ: a loop has several. */
static bool same_path(const hd_named_stack *one, const hd_named_stack *other)
{
    bool same = one->len == other->len;
    for (guint i = 0; same && i < one->len; i++) {
        const hd_named_frame *left = &g_array_index(one, hd_named_frame, i);
        const hd_named_frame *right = &g_array_index(other, hd_named_frame, i);
        same =
            strcmp(left->function, right->function) == 0 && (i == 0 || left->line == right->line);
    }
    return same;
}

/* Compares a thread with its earlier selves. NULL if it has none. */
static const char *motion_of(const hd_paths *paths, const hd_process_snapshot *snapshot,
                             guint index)
{
    const hd_thread_snapshot *now = hd_snapshot_thread_at(snapshot, index);
    g_autoptr(GArray) path = outside_mpi(paths, now);
    guint seen = 1, running = !now->is_blocked;
    while ((snapshot = snapshot->earlier)) {
        const hd_thread_snapshot *then = find_thread(snapshot, now->tid, index);
        if (!then)
            continue;
        g_autoptr(GArray) earlier_path = outside_mpi(paths, then);
        if (!same_path(path, earlier_path))
            return HD_MOTION_MOVING;
        seen++;
        running += !then->is_blocked;
    }
    if (seen == 1)
        return NULL;
    return 2 * running > seen && !hd_stack_mpi_function(path) ? HD_MOTION_BUSY : HD_MOTION_STUCK;
}

static void add_threads(hd_job_stacks *stacks, const hd_paths *paths,
                        const hd_process_snapshot *snapshot, guint first, guint end)
{
    /* A rank that ended on the way is shown where it was last seen. */
    while (snapshot->threads->len == 0 && snapshot->earlier)
        snapshot = snapshot->earlier;
    for (guint i = first; i < MIN(end, snapshot->threads->len); i++) {
        g_autoptr(GArray) stack =
            hd_paths_borrow_stack(paths, hd_snapshot_thread_at(snapshot, i)->path);
        hd_stack_groups_add(stacks->groups, snapshot->rank, stack,
                            snapshot->earlier ? motion_of(paths, snapshot, i) : NULL);
        hd_rank_set_add(stacks->read, snapshot->rank);
    }
}

static void add_process(hd_job_stacks *stacks, const hd_paths *paths,
                        const hd_process_snapshot *snapshot)
{
    uint32_t looks = 1;
    stacks->stopped_ns = MAX(stacks->stopped_ns, snapshot->stopped_ns);
    for (const hd_process_snapshot *look = snapshot->earlier; look; look = look->earlier, looks++)
        stacks->stopped_ns = MAX(stacks->stopped_ns, look->stopped_ns);
    stacks->looks = MAX(stacks->looks, looks);
    if (snapshot->problem)
        hd_rank_set_add(hd_job_stacks_add_problem(stacks, snapshot->problem), snapshot->rank);
    if (snapshot->ending != HD_ENDING_SIGNAL)
        return;
    hd_finding *crash = hd_finding_of_rank(HD_FINDING_CRASH, snapshot->rank, NULL,
                                           hd_paths_stack(paths, snapshot->crash_path));
    hd_finding_say(crash, "Process %d ended on signal %d (%s).", snapshot->pid,
                   snapshot->ending_signal, g_strsignal(snapshot->ending_signal));
    crash->cause = HD_CAUSE_SIGNAL;
    g_ptr_array_add(stacks->findings, crash);
}

hd_job_stacks *hd_job_stacks_new(const hd_paths *paths, GPtrArray *snapshots, int32_t size,
                                 bool whole)
{
    hd_job_stacks *stacks = g_new(hd_job_stacks, 1);
    *stacks = (hd_job_stacks){.size = size,
                              .read = hd_rank_set_new(),
                              .groups = hd_stack_groups_new(whole),
                              .problems = g_ptr_array_new_with_free_func(free_problem),
                              .problems_by_message = g_hash_table_new(g_str_hash, g_str_equal),
                              .findings = hd_findings_new(),
                              .snapshots = g_ptr_array_ref(snapshots)};
    /* Main threads come first, so that their groups lead among those of equal size. */
    for (guint i = 0; i < snapshots->len; i++) {
        add_process(stacks, paths, snapshots->pdata[i]);
        add_threads(stacks, paths, snapshots->pdata[i], 0, 1);
    }
    for (guint i = 0; i < snapshots->len; i++)
        add_threads(stacks, paths, snapshots->pdata[i], 1, G_MAXUINT);
    return stacks;
}

void hd_job_stacks_free(hd_job_stacks *stacks)
{
    g_array_unref(stacks->read);
    hd_stack_groups_free(stacks->groups);
    g_hash_table_unref(stacks->problems_by_message);
    g_ptr_array_unref(stacks->problems);
    g_ptr_array_unref(stacks->findings);
    g_ptr_array_unref(stacks->snapshots);
    g_free(stacks);
}
