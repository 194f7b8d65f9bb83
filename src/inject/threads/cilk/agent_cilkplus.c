/* The agent of Cilk Plus. A stolen frame keeps its frame pointer, so a walk crosses from the
 * thief's fiber to the stacks of the spawning parents by itself, and no origin is needed. */
#include "core/base/classifier.h"
#include "inject/threads/registry.h"

#include <string.h>

static bool module_loaded(const heddle_module *module)
{
    return hd_library_is(module->name, "libcilkrts");
}

static const char *obstacle(const heddle_module *module)
{
    const char *version = strstr(module->name, ".so.");
    if (!version || version[strlen(".so.")] == '5')
        return NULL;
    return "heddle does not know this version of Cilk Plus.\nIt follows libcilkrts.so.5.";
}

/* The scheduler has a stack to itself. */
static heddle_state state(const heddle_run *run)
{
    return run->asleep || run->outermost ? HEDDLE_IDLE : HEDDLE_SCHEDULING;
}

const heddle_agent hd_agent_cilkplus = {.version = HEDDLE_AGENT_VERSION,
                                        .name = "Cilk Plus",
                                        .module_loaded = module_loaded,
                                        .obstacle = obstacle,
                                        .state = state};
