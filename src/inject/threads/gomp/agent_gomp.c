/* The agent of GCC's libgomp, which has no interface for tools: its entry points are wrapped. */
#include "inject/threads/gomp/gomp.h"

#include "core/base/classifier.h"
#include "inject/threads/registry.h"

#include <string.h>

/* The wrappers rely on the interface that the major version stands for. */
static bool is_known(const char *file_name, __attribute__((unused)) void *library)
{
    const char *version = strstr(file_name, ".so.1");
    return hd_library_is(file_name, "libgomp") && version && (!version[5] || version[5] == '.');
}

static const char *const names[] = {
#define NAME(name) #name,
    HD_GOMP_FUNCTIONS(NAME)
#undef NAME
        NULL};
_Static_assert(HD_GOMP_FUNCTION_COUNT <= HD_BOUND_FUNCTIONS_MAX, "a binding holds them all");

static const char *const stems[] = {"libgomp", "libomp", "libiomp5", "libnvomp", NULL};
static hd_runtime runtime = {.names = names, .stems = stems, .can_follow = is_known};
static _Thread_local const hd_binding *enclosing;

const hd_binding *hd_gomp_bind(uintptr_t caller)
{
    return hd_bind(&runtime, caller, enclosing);
}

void hd_gomp_run(const hd_binding *gomp, hd_outlined body, void *data, heddle_origin origin,
                 bool is_in_place)
{
    const hd_binding *outer = enclosing;
    enclosing = gomp;
    hd_scope_mark mark;
    hd_scope_enter(&mark, (hd_scope){.origin = origin, .is_in_place = is_in_place});
    body(data);
    hd_scope_leave(&mark);
    enclosing = outer;
}

static bool module_loaded(const heddle_module *module)
{
    return hd_library_is(module->name, "libgomp");
}

static const char *obstacle(const heddle_module *module)
{
    if (!is_known(module->name, NULL))
        return "heddle does not know this version of libgomp.\nIt follows libgomp.so.1.";
    if (!runtime.bindings)
        return "its callers bypass heddle, as those opened with RTLD_DEEPBIND do.\n"
               "Open them without that flag.";
    return NULL;
}

const heddle_agent hd_agent_gomp = {.version = HEDDLE_AGENT_VERSION,
                                    .name = "libgomp",
                                    .module_loaded = module_loaded,
                                    .obstacle = obstacle};
