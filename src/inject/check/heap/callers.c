#include "inject/check/heap/callers.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "inject/check/heap/sites.h"
#include "inject/runtime/process.h"
#include "inject/threads/registry.h"

#include <string.h>

static bool is_among(const char *name, const char *const *stems)
{
    while (*stems && !hd_library_is(name, *stems))
        stems++;
    return *stems != NULL;
}

/* MPI calls are the only frames on such a path that are known by name alone. */
static bool is_inside_mpi(hd_node_id path)
{
    for (path &= ~HD_NODE_OTHER; path != HD_NODE_ROOT;) {
        const hd_node_record *node = hd_tree_node(hd_process_tree(), path);
        if (hd_frame_module(node->frame) == HD_MODULE_NAMED)
            return true;
        path = node->parent & ~HD_NODE_OTHER;
    }
    return false;
}

/* Is it MPI or a runtime that allocates, for its own use? */
static bool is_runtimes(const hd_thread *self, hd_node_id path, const hd_walk *walk)
{
    /* These allocate for whoever calls them, as strdup and std::string do. */
    static const char *const helpers[] = {"libc",   "libpthread", "libdl",    "libstdc++",
                                          "libc++", "libc++abi",  "libgcc_s", NULL};
    static const char *const runtimes[] = {
        "ld",           "libgfortran", "libifcore", "libgomp",   "libomp",   "libiomp5", "libtbb",
        "libtbbmalloc", "libhwloc",    "libcuda",   "libcudart", "libcupti", NULL};
    if (self->record->flags & HD_THREAD_MPI_HELPER || is_inside_mpi(path))
        return true;
    for (uint32_t inner = walk->depth; inner > 0; inner--) {
        const hd_stack_frame *frame = &walk->frames[inner - 1];
        const hd_module *module = hd_module_by_id(hd_frame_module(frame->frame));
        const char *name = module ? hd_file_name(module->path) : "";
        if (!hd_frame_is_own(frame->frame) && !is_among(name, helpers))
            return is_among(name, runtimes) || hd_library_serves_mpi(name) ||
                   hd_agent_of_frame(frame->frame, frame->address);
    }
    return true;
}

static bool passes_mpi(const hd_walk *walk)
{
    for (uint32_t i = 0; i < walk->depth; i++) {
        const hd_module *module = hd_module_by_id(hd_frame_module(walk->frames[i].frame));
        if (module && hd_library_is_mpi(hd_file_name(module->path)))
            return true;
    }
    return false;
}

/* A path that a full table has cut shows no MPI call, and the program's blocks may share it. */
static uint32_t site_of(hd_thread *self, hd_node_id path, const hd_walk *walk)
{
    bool is_theirs = is_runtimes(self, path, walk);
    if (path & HD_NODE_OTHER && (is_theirs || passes_mpi(walk)))
        return HD_SITE_NO_PATH;
    return hd_site_of(path, is_theirs);
}

hd_recaller hd_callers = {.none = HD_SITE_NO_PATH, .value_of = site_of};
