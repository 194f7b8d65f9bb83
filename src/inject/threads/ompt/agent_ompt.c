/* The agent of LLVM's libomp. The runtime takes one tool, and the program's own comes first. */
#include "inject/threads/ompt/ompt.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/unwind/module_table.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"
#include "inject/threads/binding.h"
#include "inject/threads/registry.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef ompt_tool *start_function(unsigned version, const char *runtime);
HD_EXPORT start_function ompt_start_tool;

#define TAKEN                                                                              \
    "OMPT serves one tool, and heddle is not it.\nRun without the program's own tool and " \
    "OMP_TOOL=disabled."
#define UNKNOWN \
    "this version does not report every event through OMPT.\nUse LLVM's libomp 14 or later."

static const char *_Atomic trouble = TAKEN;

static bool is_libomp(const char *name)
{
    return hd_library_is(name, "libomp") || hd_library_is(name, "libiomp5");
}

static int initialize(ompt_lookup lookup, __attribute__((unused)) int device,
                      __attribute__((unused)) ompt_data *tool_data)
{
    int (*set)(int, hd_any_function) = (int (*)(int, hd_any_function))lookup("ompt_set_callback");
    const hd_module *module = hd_module_find((uintptr_t)lookup);
    if (!set || !module || !is_libomp(hd_file_name(module->path)))
        return 0;
    trouble = UNKNOWN;
    for (const hd_ompt_callback *entry = hd_ompt_callbacks; entry->event; entry++) {
        if (set(entry->event, entry->callback) != OMPT_SET_ALWAYS)
            return 0;
    }
    trouble = NULL;
    return 1;
}

static void finalize(__attribute__((unused)) ompt_data *tool_data)
{
}

/* One in a library that was opened with RTLD_LOCAL, where RTLD_NEXT does not look. */
static void *find_local_tool(void)
{
    hd_modules_refresh();
    const hd_module *module;
    for (uint32_t id = 1; (module = hd_module_by_id(id)); id++) {
        void *start = hd_frame_is_own(hd_frame_make(id, 0)) || is_libomp(hd_file_name(module->path))
                          ? NULL
                          : hd_library_symbol(module->path, "ompt_start_tool");
        if (start && hd_module_find((uintptr_t)start) == module)
            return start;
    }
    return NULL;
}

/* libomp looks for these after heddle has declined. Its Archer starts under ThreadSanitizer. */
static bool later_tool_is_wanted(void)
{
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    bool wanted = (libraries && *libraries) || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror();
    return wanted;
}

ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_tool heddle = {.initialize = initialize, .finalize = finalize};
    hd_start_once();
    void *next = dlsym(RTLD_NEXT, "ompt_start_tool");
    if (!next && hd_process_is_measured())
        next = find_local_tool();
    ompt_tool *other = next ? ((start_function *)(uintptr_t)next)(version, runtime) : NULL;
    if (other || later_tool_is_wanted() || !hd_process_is_measured())
        return other;
    return &heddle;
}

static bool module_loaded(const heddle_module *module)
{
    return is_libomp(module->name);
}

static const char *obstacle(__attribute__((unused)) const heddle_module *module)
{
    return trouble;
}

const heddle_agent hd_agent_ompt = {.version = HEDDLE_AGENT_VERSION,
                                    .name = "libomp",
                                    .module_loaded = module_loaded,
                                    .obstacle = obstacle};
