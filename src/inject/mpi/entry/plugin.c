#include "inject/mpi/entry/plugin.h"

#include "core/format/mpi_plan.h"
#include "core/unwind/modules.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/probing.h"
#include "inject/mpi/entry/adapter.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/memfd.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    void *handle;
    const hd_module *module;
} loaded[HD_MPI_NAMED_TOOLS_MAX];
static _Atomic size_t loaded_count;

_Thread_local hd_mpi_hoisted_call hd_mpi_hoisted;
static _Thread_local bool runs_constructors;

bool hd_mpi_plugin_owns_code(uintptr_t address)
{
    for (size_t i = 0; i < loaded_count; i++)
        if (loaded[i].module && address >= loaded[i].module->start &&
            address < loaded[i].module->end)
            return true;
    return false;
}

/* What comes next after a tool on the stack is the rest of the stack. The PMPI_ name tells
 * the tool's tail call from the program's next call. */
static void *answer_for_a_tool(const hd_dlsym_question *question)
{
    const char *name = question->name;
    bool wants_next =
        question->handle == RTLD_NEXT && strncmp(name + (*name == 'P'), "MPI_", 4) == 0;
    if (!wants_next || !(runs_constructors || hd_mpi_plugin_owns_code((uintptr_t)question->caller)))
        return NULL;
    char profiling_name[sizeof hd_mpi_descriptions->name + 1];
    snprintf(profiling_name, sizeof profiling_name, "P%s", name + (*name == 'P'));
    return question->real_dlsym(RTLD_DEFAULT, profiling_name);
}

static bool is_loaded(const void *handle)
{
    for (size_t i = 0; i < loaded_count; i++)
        if (loaded[i].handle == handle)
            return true;
    return false;
}

static void remember(void *handle, const void *code)
{
    loaded[loaded_count].handle = handle;
    loaded[loaded_count].module = hd_module_find((uintptr_t)code);
    loaded_count++;
}

/* A PMPI tool keeps its state in globals, so a second instance needs a second copy of the file.
 * The descriptor stays open, or the next copy would get the same name and be taken for this one. */
static void *open_copy(const char *path)
{
    int original = open(path, O_RDONLY | O_CLOEXEC);
    int copy = (int)syscall(SYS_memfd_create, "tool", MFD_CLOEXEC); /* not in glibc before 2.27 */
    while (sendfile(copy, original, NULL, INT_MAX) > 0)
        continue;
    close(original);
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", copy);
    return dlopen(name, RTLD_LAZY);
}

/* dlsym also searches the tool's dependencies, MPI among them. */
static void *own_definition(void *handle, const char *name)
{
    void *address = hd_definition_in(name, handle), *tool = NULL, *holder = NULL;
    Dl_info info;
    if (!address || hd_mpi_owns_code((uintptr_t)address))
        return NULL;
    dlinfo(handle, RTLD_DI_LINKMAP, &tool);
    return dladdr1(address, &info, &holder, RTLD_DL_LINKMAP) && holder == tool ? address : NULL;
}

static bool has_seen(const heddle_mpi_call *call, int level)
{
    return call == hd_mpi_hoisted.call && level == hd_mpi_hoisted.level;
}

void hd_mpi_take_changed_args(heddle_mpi_call *call, const heddle_mpi_args *from)
{
    for (int i = 0; hd_mpi_hoisted.changed >> i; i++) {
        if (hd_mpi_hoisted.changed >> i & 1)
            call->args.words[i] = from->words[i];
    }
}

int hd_mpi_pass_as_changed(heddle_mpi_call *call, int level, int (*pass)(heddle_mpi_call *call))
{
    if (!has_seen(call, level))
        return pass(call);
    hd_mpi_take_changed_args(call, &hd_mpi_hoisted.tools);
    int error = pass(call);
    hd_mpi_take_changed_args(call, hd_mpi_hoisted.programs);
    return error;
}

static int call_pmpi_tool(heddle_mpi_call *call, void *wrapper)
{
    int level = call->next[-1].level;
    return has_seen(call, level) ? hd_mpi_pass_as_changed(call, level, heddle_mpi_next)
                                 : hd_mpi_invoke(call, wrapper);
}

static bool adopt_pmpi_tool(void *handle, hd_mpi_layer *layer)
{
    const void *code = NULL;
    for (size_t function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        void *definition = own_definition(handle, hd_mpi_descriptions[function].name);
        if (definition) {
            layer->wrappers[function] = call_pmpi_tool;
            code = layer->pmpi_functions[function] = definition;
        }
    }
    remember(handle, code);
    return code;
}

bool hd_mpi_plugin_load(const char *path, hd_mpi_layer *layer)
{
    typedef bool start_function(heddle_mpi_setup *);
    layer->foreign = true;
    static hd_dlsym_answerer answerer = {.answer = answer_for_a_tool};
    hd_dlsym_add_answerer(&answerer);
    runs_constructors = true;
    void *handle = dlopen(path, RTLD_LAZY);
    void *start = handle ? hd_definition_in("heddle_mpi_tool_start", handle) : NULL;
    if (handle && !start && is_loaded(handle))
        handle = open_copy(path);
    runs_constructors = false;
    if (!handle) {
        hd_mpi_notice("the job runs without a tool that could not be loaded: %s", dlerror());
        return false;
    }
    if (!start)
        return adopt_pmpi_tool(handle, layer);
    remember(handle, start);
    return ((start_function *)(uintptr_t)start)(&layer->setup);
}
