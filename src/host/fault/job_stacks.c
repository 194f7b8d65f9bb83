#include "host/fault/job_stacks.h"

#include <string.h>

#define THREAD(snapshot, i) (&g_array_index((snapshot)->threads, hd_thread_stack, i))

static void free_problem(void *data)
{
    hd_stacks_problem *problem = data;
    g_array_unref(problem->ranks);
    g_free(problem->message);
    g_free(problem);
}

static hd_rank_set *ranks_with_problem(hd_job_stacks *stacks, const char *message)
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

static const hd_thread_stack *find_thread(const hd_snapshot *snapshot, pid_t id, guint likely)
{
    for (guint i = 0; i < snapshot->threads->len; i++) {
        const hd_thread_stack *thread = THREAD(snapshot, (likely + i) % snapshot->threads->len);
        if (thread->thread == id && thread->stack)
            return thread;
    }
    return NULL;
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

/* Compares a thread of snapshot `last` with its earlier selves. NULL if it has none. */
static const char *motion_of(const hd_rank_survey *survey, guint last, guint index)
{
    const hd_snapshot *snapshot = g_ptr_array_index(survey->snapshots, last);
    const hd_thread_stack *now = THREAD(snapshot, index);
    g_autoptr(GArray) path = hd_stack_cut_at_mpi(now->stack);
    guint seen = 1, running = !now->waiting;
    for (guint i = 0; i < last; i++) {
        const hd_thread_stack *then =
            find_thread(g_ptr_array_index(survey->snapshots, i), now->thread, index);
        if (!then)
            continue;
        g_autoptr(GArray) earlier_path = hd_stack_cut_at_mpi(then->stack);
        if (!same_path(path, earlier_path))
            return HD_MOTION_MOVING;
        seen++;
        running += !then->waiting;
    }
    if (seen == 1)
        return NULL;
    return 2 * running > seen && !hd_stack_mpi_function(path) ? HD_MOTION_BUSY : HD_MOTION_STUCK;
}

/* A rank that ended on the way is shown where it was last seen. */
static guint last_with_threads(const hd_rank_survey *survey)
{
    guint last = survey->snapshots->len - 1;
    while (last > 0 &&
           ((hd_snapshot *)g_ptr_array_index(survey->snapshots, last))->threads->len == 0)
        last--;
    return last;
}

static void add_threads(hd_job_stacks *stacks, const hd_rank_survey *survey, guint first, guint end)
{
    guint last = last_with_threads(survey);
    const hd_snapshot *snapshot = g_ptr_array_index(survey->snapshots, last);
    for (guint i = first; i < MIN(end, snapshot->threads->len); i++) {
        if (!THREAD(snapshot, i)->stack)
            continue;
        hd_stack_groups_add(stacks->groups, survey->rank, THREAD(snapshot, i)->stack,
                            last > 0 ? motion_of(survey, last, i) : NULL);
        hd_rank_set_add(stacks->read, survey->rank);
    }
}

static void add_problems(hd_job_stacks *stacks, const hd_rank_survey *survey)
{
    stacks->snapshots = MAX(stacks->snapshots, survey->snapshots->len);
    const hd_snapshot *snapshot = NULL;
    for (guint i = 0; i < survey->snapshots->len; i++) {
        snapshot = g_ptr_array_index(survey->snapshots, i);
        stacks->stopped_ns = MAX(stacks->stopped_ns, snapshot->stopped_ns);
    }
    if (snapshot && snapshot->problem)
        hd_rank_set_add(ranks_with_problem(stacks, snapshot->problem), survey->rank);
}

hd_job_stacks *hd_job_stacks_new(GPtrArray *surveys, int32_t size, bool whole)
{
    hd_job_stacks *stacks = g_new(hd_job_stacks, 1);
    *stacks = (hd_job_stacks){.size = size,
                              .read = hd_rank_set_new(),
                              .groups = hd_stack_groups_new(whole),
                              .problems = g_ptr_array_new_with_free_func(free_problem),
                              .problems_by_message = g_hash_table_new(g_str_hash, g_str_equal),
                              .findings = hd_findings_new(),
                              .surveys = g_ptr_array_ref(surveys)};
    /* Main threads first, so that their groups lead among those of equal size. */
    for (guint i = 0; i < surveys->len; i++) {
        add_problems(stacks, g_ptr_array_index(surveys, i));
        add_threads(stacks, g_ptr_array_index(surveys, i), 0, 1);
    }
    for (guint i = 0; i < surveys->len; i++)
        add_threads(stacks, g_ptr_array_index(surveys, i), 1, G_MAXUINT);
    return stacks;
}

static void add_gap(hd_job_stacks *stacks, const char *message, hd_rank_range gap,
                    const hd_rank_set *wanted)
{
    for (guint i = 0; i < (wanted ? wanted->len : 1); i++) {
        hd_rank_range range = wanted ? g_array_index(wanted, hd_rank_range, i) : gap;
        range = (hd_rank_range){MAX(range.first, gap.first), MIN(range.last, gap.last)};
        if (range.first <= range.last)
            hd_rank_set_add_range(ranks_with_problem(stacks, message), range);
    }
}

void hd_job_stacks_add_missing(hd_job_stacks *stacks, const hd_ranks *ranks,
                               const hd_rank_set *wanted)
{
    for (guint i = 0; i < ranks->problems->len; i++)
        ranks_with_problem(stacks, g_ptr_array_index(ranks->problems, i));
    const char *message = ranks->problems->len > 0
                              ? "it was not found."
                              : "it was not found: it has ended, or has not started yet.";
    int32_t next = 0;
    for (guint i = 0; ranks->starter && i <= ranks->processes->len; i++) {
        int32_t found =
            i < ranks->processes->len ? HD_RANK_PROCESS(ranks->processes, i)->rank : ranks->size;
        if (found > next)
            add_gap(stacks, message, (hd_rank_range){next, found - 1}, wanted);
        next = found + (found < INT32_MAX);
    }
}

void hd_job_stacks_free(hd_job_stacks *stacks)
{
    g_array_unref(stacks->read);
    hd_stack_groups_free(stacks->groups);
    g_hash_table_unref(stacks->problems_by_message);
    g_ptr_array_unref(stacks->problems);
    g_ptr_array_unref(stacks->findings);
    g_ptr_array_unref(stacks->surveys);
    g_free(stacks);
}
