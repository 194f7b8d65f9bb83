/* The agent of OpenCilk's runtime, Cheetah. As in Cilk Plus, a walk crosses steals by itself. */
#include "core/base/classifier.h"
#include "inject/threads/activity.h"
#include "inject/threads/binding.h"
#include "inject/threads/registry.h"

static bool module_loaded(const heddle_module *module)
{
    return hd_library_is(module->name, "libopencilk");
}

/* Workers start workers, and must not wait for the loader: so only a program's thread asks it. */
static const char *obstacle(const heddle_module *module)
{
    if ((hd_activity_self && hd_activity_self->is_worker) ||
        hd_library_symbol(module->path, "__cilkrts_current_fh"))
        return NULL;
    return "heddle does not know this version of OpenCilk.\n"
           "It follows those that define __cilkrts_current_fh.";
}

/* All Cilk code runs on fibers, and the scheduler on each thread's own stack. */
static heddle_state state(const heddle_run *run)
{
    return run->asleep || run->on_thread_stack ? HEDDLE_IDLE : HEDDLE_SCHEDULING;
}

const heddle_agent hd_agent_opencilk = {.version = HEDDLE_AGENT_VERSION,
                                        .name = "OpenCilk",
                                        .module_loaded = module_loaded,
                                        .obstacle = obstacle,
                                        .state = state};
