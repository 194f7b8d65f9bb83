/* Signal-safe. */
#include "inject/threads/logical.h"

#include "inject/runtime/process.h"
#include "inject/sample/sampler.h"
#include "inject/threads/activity.h"
#include "inject/threads/idleness.h"
#include "inject/threads/origin.h"
#include "inject/threads/registry.h"
#include "inject/threads/runs.h"

/* A runtime may announce a task from a helper that lies this many frames deeper. */
#define ANNOUNCER_DEPTH 3
/* libc's frames at the start of a thread. */
#define START_FRAMES 2
/* A waiting thread that runs many tasks spends about this long on fetching each. */
#define FETCH_NS (2 * HD_MICROSECOND)
#define FETCHING_PERIODS_MAX 4

/* A scope that is on the stack. `cfa` is its frame's, or UINTPTR_MAX if the walk ended sooner. */
typedef struct {
    hd_scope scope;
    uintptr_t cfa;
} open_scope;

static uintptr_t find_frame(const hd_walk *walk, const hd_scope *scope)
{
    uint32_t inner = walk->depth;
    while (inner > 0 && walk->frames[inner - 1].cfa <= scope->anchor)
        inner--;
    uint32_t tries = scope->in_runtime && scope->stance == HD_WORKS ? ANNOUNCER_DEPTH : 1;
    for (; tries > 0; tries--, inner--) {
        if (inner == 0)
            return walk->rooted ? 0 : UINTPTR_MAX;
        const hd_stack_frame *frame = &walk->frames[inner - 1];
        if (scope->in_runtime ? hd_agent_of_frame(frame->frame, frame->address) != NULL
                              : hd_frame_is_own(frame->frame))
            return frame->cfa;
    }
    return 0;
}

/* The next scope outwards that is on the stack. Its `cfa` is 0 if there is none. */
static open_scope next_scope(const hd_sample *sample, const hd_activity *activity, uint32_t *depth)
{
    while (*depth > 0) {
        open_scope found = {.scope = activity->scopes[--*depth]};
        found.cfa = find_frame(&sample->walk, &found.scope);
        if (found.cfa)
            return found;
    }
    return (open_scope){0};
}

static uint32_t frames_outside(const hd_sample *sample, const open_scope *open)
{
    uint32_t count = sample->depth;
    while (count > 0 && sample->frames[count - 1].cfa < open->cfa)
        count--;
    /* Regions that began beyond the end of a short walk. */
    if (count == 0) {
        while (count < sample->depth && sample->frames[count].cfa == 0)
            count++;
    }
    return count;
}

static bool has_program_frame(const hd_sample *sample, uint32_t first)
{
    for (const hd_stack_frame *frame = sample->frames + first;
         frame < sample->frames + sample->depth; frame++) {
        if (!hd_frame_is_system(frame->frame) && !hd_agent_of_frame(frame->frame, frame->address))
            return true;
    }
    return false;
}

static void append(hd_sample *sample, hd_frame frame)
{
    hd_stack_frame *added = hd_sample_splice(sample, sample->depth, 0, 1);
    if (added)
        *added = (hd_stack_frame){.frame = frame};
}

/* Removes the runtime's frames between work that runs in place and the code that made it. */
static void join_to_maker(hd_sample *sample, const open_scope *open)
{
    uint32_t outside = frames_outside(sample, open), first = outside;
    while (first > 0 &&
           hd_agent_of_frame(sample->frames[first - 1].frame, sample->frames[first - 1].address))
        first--;
    hd_sample_splice(sample, first, outside - first, 0);
}

/* Removes the frames outside the innermost task, and returns its origin. A worker may wait inside
 * a task that it has finished. */
static heddle_origin enter_task(hd_sample *sample, const hd_activity *activity, open_scope open,
                                uint32_t depth, bool waits)
{
    for (; open.cfa; open = next_scope(sample, activity, &depth)) {
        if (open.scope.is_in_place)
            join_to_maker(sample, &open);
        if (!open.scope.origin)
            continue;
        uint32_t outside = frames_outside(sample, &open);
        if (open.cfa == UINTPTR_MAX && sample->origin)
            return 0;
        if (waits && open.scope.in_runtime && !has_program_frame(sample, outside))
            continue;
        hd_stack_frame *gap = hd_sample_splice(sample, 0, outside, open.cfa == UINTPTR_MAX);
        if (gap && open.cfa == UINTPTR_MAX)
            *gap = (hd_stack_frame){.frame = hd_marker_frame(HD_MARKER_INCOMPLETE)};
        return open.scope.origin;
    }
    return 0;
}

static heddle_origin hang_under_creator(hd_sample *sample, const hd_activity *activity)
{
    uintptr_t cfa = sample->walk.depth > 1 ? sample->walk.frames[1].cfa : 0;
    hd_stack_bounds stack = sample->thread->stack;
    if (!activity->creator || !sample->walk.rooted || cfa < stack.low || cfa > stack.high)
        return 0;
    uint32_t count = 0;
    while (count < HD_MIN(sample->depth, START_FRAMES) &&
           hd_frame_is_system(sample->frames[count].frame))
        count++;
    hd_sample_splice(sample, 0, count, 0);
    return activity->creator;
}

static void keep_physical(hd_sample *sample)
{
    hd_sample_restore(sample);
    sample->root = hd_path_marker(HD_NODE_ROOT, HD_MARKER_UNRESOLVED);
}

/* Runtimes fetch tasks inside their waits. That part of a wait is overhead, not want of work. */
static bool is_fetching(const hd_sample *sample, hd_activity *activity, bool waits_for_team)
{
    uint64_t period_ns = hd_sampler_period_ns(sample->thread);
    uint32_t tasks_run = activity->tasks_run;
    activity->fetching_ns =
        HD_MIN(activity->fetching_ns + (tasks_run - activity->tasks_seen) * FETCH_NS,
               FETCHING_PERIODS_MAX * period_ns);
    activity->tasks_seen = tasks_run;
    if (!waits_for_team || sample->cause != HD_SAMPLE_RUNNING || activity->fetching_ns < period_ns)
        return false;
    activity->fetching_ns -= period_ns;
    return true;
}

static void show_state(hd_sample *sample, hd_activity *activity, const hd_scope *scope,
                       heddle_state state)
{
    hd_wait wait = {scope->stance, scope->subject};
    if (wait.stance == HD_WORKS && state == HEDDLE_IDLE)
        wait.stance = HD_WAITS_FOR_TEAM;
    *(sample->cause == HD_SAMPLE_BLOCKED ? &activity->blocked_wait : &activity->running_wait) =
        wait;
    if (scope->function)
        append(sample, hd_process_named_frame(HD_FRAME_THREAD_CALL, scope->function));
    bool takes_free_lock = wait.stance == HD_TAKES_LOCK && sample->cause == HD_SAMPLE_RUNNING &&
                           !hd_lock_is_held_elsewhere(activity, wait.lock);
    if (is_fetching(sample, activity, wait.stance == HD_WAITS_FOR_TEAM) || takes_free_lock ||
        state == HEDDLE_SCHEDULING) {
        sample->state = HD_STATE_OVERHEAD;
        append(sample, hd_marker_frame(HD_MARKER_OVERHEAD));
    } else if (state == HEDDLE_IDLE) {
        sample->state = HD_STATE_IDLE;
        append(sample, hd_marker_frame(wait.stance >= HD_WAITS_FOR_LOCK ? HD_MARKER_LOCK_WAIT
                                                                        : HD_MARKER_IDLE));
    }
}

/* Gives the scope that a wrapper would have opened, if the sample shows a wait that none saw. */
static bool infer_scope(hd_sample *sample, hd_activity *activity, hd_scope *scope)
{
    if (!hd_idleness_is_possible() || sample->thread->record->flags & HD_THREAD_MPI_HELPER)
        return false;
    hd_inferred found = hd_infer_wait(sample, &activity->inference);
    if (found.kind == HD_INFERRED_NOTHING)
        return false;
    activity->inferred = found;
    uint32_t kept = sample->depth;
    while (found.function && kept > 0 && hd_frame_is_system(sample->frames[kept - 1].frame))
        kept--;
    hd_sample_splice(sample, kept, sample->depth - kept, 0);
    *scope = (hd_scope){.function = found.function,
                        .stance = found.kind == HD_INFERRED_WAIT ? HD_WAITS_FOR_ANY
                                                                 : HD_WAITS_FOR_UNSEEN_HOLDER};
    return true;
}

/* For the census, which has no stack to look at. */
static void note_stance(hd_activity *activity, bool has_scope, bool top_is_stale, bool is_idle)
{
    if (!has_scope || top_is_stale)
        activity->seen = is_idle ? HD_WAITS_FOR_TEAM : HD_WORKS;
    activity->top_is_stale = top_is_stale;
    activity->inferred = (hd_inferred){0};
}

void hd_logical_shape(hd_sample *sample)
{
    hd_activity *activity = hd_activity_of(sample->thread);
    if (!activity)
        return;
    uint32_t all_scopes = activity->depth, depth = all_scopes;
    open_scope top = next_scope(sample, activity, &depth);
    bool is_charged = sample->cause != HD_SAMPLE_CALL;
    bool has_state = is_charged && sample->state != HD_STATE_MPI;
    bool waits = has_state && top.scope.stance != HD_WORKS;
    if (waits)
        sample->depth = frames_outside(sample, &top);

    hd_runs runs = {.origin = enter_task(sample, activity, top, depth, waits),
                    .wants_state = has_state && !waits,
                    .state = waits ? HEDDLE_IDLE : HEDDLE_WORKING};
    bool resolved = hd_runs_map(sample, &runs);
    if (runs.starts_in_runtime && sample->walk.rooted && runs.state == HEDDLE_WORKING)
        resolved = false;
    if (is_charged)
        note_stance(activity, top.cfa, all_scopes > depth + (top.cfa != 0),
                    resolved && runs.state == HEDDLE_IDLE);
    if (!resolved) {
        keep_physical(sample);
        return;
    }

    heddle_origin origin = runs.origin ? runs.origin : hang_under_creator(sample, activity);
    if (sample->origin)
        *sample->origin = origin;
    else if (origin || sample->depth == 0)
        sample->root = hd_origin_node(origin, sample->cause != HD_SAMPLE_BLOCKED);
    if (runs.origin && sample->depth == 0 && runs.state == HEDDLE_WORKING)
        runs.state = HEDDLE_SCHEDULING;
    if (has_state && runs.state == HEDDLE_WORKING && infer_scope(sample, activity, &top.scope))
        runs.state = HEDDLE_IDLE;
    if (has_state)
        show_state(sample, activity, &top.scope, runs.state);
}
