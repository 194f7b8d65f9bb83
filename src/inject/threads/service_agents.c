/* Drives the agents, and gives each thread its place among the others. It shapes a sample last,
 * since a task's origin already holds what the other services made of the frames outside it. */
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"
#include "inject/threads/embedded.h"
#include "inject/threads/idleness.h"
#include "inject/threads/logical.h"
#include "inject/threads/obstacles.h"
#include "inject/threads/origin.h"
#include "inject/threads/plugins.h"
#include "inject/threads/registry.h"
#include "inject/threads/waits/inference.h"

#include <unistd.h>

HD_DEFINE_NEXT(syscall)

static void announce_modules(void)
{
    const hd_module *module;
    for (uint32_t id = 1; (module = hd_module_by_id(id)); id++)
        hd_frame_is_system(hd_frame_make(module->id, 0));
}

static void process_start(bool forked)
{
    hd_activity_self = NULL;
    hd_idleness_reset();
    if (forked) {
        hd_origins_forget();
        return;
    }
    hd_inference_start((uintptr_t)next_syscall());
    hd_find_thread_obstacle = hd_thread_obstacle_of;
    hd_plugins_load();
    hd_agents_add_built_in();
    announce_modules();
}

static void process_end(__attribute__((unused)) hd_ending ending)
{
    for (const heddle_agent *const *agent = hd_agents; *agent; agent++) {
        if ((*agent)->end)
            (*agent)->end();
    }
    hd_idleness_settle(true);
}

/* For a module whose threads no agent claims. Those of offloading runtimes only serve a device. */
static const char *lack_of_agent(const hd_module *module, const char *name, uintptr_t routine)
{
    bool offloads = hd_library_is(name, "libomptarget*") || hd_library_is(name, "libacc*");
    if (module->code_class != HD_CLASS_THREADING || offloads)
        return hd_embedded_runtime(module, routine);
    return "heddle has no agent for this threading runtime.\n"
           "Use GCC's or LLVM's OpenMP, or give heddle a plug-in with --agent.";
}

/* Is it the runtime of an agent that can follow it? */
static bool is_followed(const hd_module *module, uintptr_t routine)
{
    const heddle_agent *agent = hd_agent_of_address(routine);
    heddle_module described = hd_module_for_agents(module);
    const char *obstacle = NULL;
    if (!agent)
        obstacle = lack_of_agent(module, described.name, routine);
    else if (agent->obstacle)
        obstacle = agent->obstacle(&described);
    if (obstacle) {
        HD_NOTICE("the threads of ", described.name, " have physical call paths: ", obstacle);
        hd_agents_disown(module);
    }
    return agent && !obstacle;
}

/* Such a thread works long after the call that started it, so its time is not that call's. */
static bool serves_mpi(const hd_thread *child)
{
    return child->record->flags & HD_THREAD_MPI_HELPER ||
           (hd_thread_self && hd_thread_self->in_timed_call);
}

static void thread_create(hd_thread *child)
{
    hd_activity *activity = hd_activity_provide(child), *creator = hd_activity_self;
    const hd_module *module = hd_module_find(child->start_routine);
    if (!activity)
        return;
    hd_origin_release(activity->creator);
    activity->creator = 0;
    activity->is_worker = module && is_followed(module, child->start_routine);
    activity->team = activity->is_worker && creator ? creator->team : &activity->own_team;
    if (activity->is_worker) {
        activity->team->has_workers = true;
        child->record->flags |= HD_THREAD_KNOWN_RUNTIME;
    } else if (module && hd_agents_disowned(module)) {
        child->record->flags |= HD_THREAD_UNKNOWN_RUNTIME;
    } else if (!serves_mpi(child)) {
        activity->creator = hd_origin_here();
    }
    if (creator)
        hd_idleness_thread_made(creator);
}

static void thread_start(hd_thread *thread)
{
    hd_activity *self = hd_activity_provide(thread);
    if (!self)
        return;
    if (!self->team)
        self->team = &self->own_team;
    self->seen = self->is_worker ? HD_WAITS_FOR_TEAM : HD_WORKS;
    self->held_count = 0;
    self->inferred = (hd_inferred){0};
    self->futex_lock_life = 0;
    thread->yielding.is_in_vain = false;
    hd_scope_pop_to(self, 0);
    hd_activity_self = self;
    if (!(thread->record->flags & HD_THREAD_MPI_HELPER))
        hd_idleness_thread_began();
    hd_plugins_clear_data(thread);
    HD_AGENTS_CALL(thread_start, thread);
}

static void thread_end(hd_thread *thread)
{
    if (!hd_activity_self)
        return;
    HD_AGENTS_CALL(thread_end, thread);
    hd_scope_pop_to(hd_activity_self, 0);
    hd_activity_self = NULL;
    if (!(thread->record->flags & HD_THREAD_MPI_HELPER))
        hd_idleness_thread_ended();
}

static void tick(__attribute__((unused)) uint64_t elapsed_ns)
{
    hd_idleness_settle(false);
}

const hd_service hd_service_agents = {.process_start = process_start,
                                      .process_end = process_end,
                                      .thread_create = thread_create,
                                      .thread_start = thread_start,
                                      .thread_end = thread_end,
                                      .shape = hd_logical_shape,
                                      .charge = hd_idleness_charge,
                                      .tick = tick};
