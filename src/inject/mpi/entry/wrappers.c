#include "inject/mpi/entry/wrappers.h"

#include "core/memory/map.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/python.h"
#include "inject/python/interpreter.h"
#include "inject/sample/path.h"

#include <dlfcn.h>
#include <string.h>

/* heddle's own frames, a few wrappers, and their caller. */
#define FRAMES_WALKED 11

typedef enum {
    UNKNOWN,
    PROGRAM,
    WRAPPER,
} owner;

bool hd_mpi_has_wrappers;

static hd_storage_key owners_key = {.size = sizeof(hd_map)};

void hd_mpi_find_wrappers(void)
{
    /* MPI::COMM_WORLD */
    bool found = hd_definition_in("_ZN3MPI10COMM_WORLDE", RTLD_DEFAULT);
    for (size_t function = 0; function < HEDDLE_MPI_FUNCTIONS && !found; function++)
        found = hd_definition_in(hd_mpi_descriptions[function].name, RTLD_DEFAULT);
    hd_mpi_has_wrappers = hd_python_find() || found;
}

static owner ask_owner(uintptr_t site)
{
    Dl_info info;
    const char *name = dladdr((const void *)(site - 1), &info) ? info.dli_sname : NULL;
    return name && (!strncmp(name, "_ZN3MPI", 7) || !strncmp(name, "_ZNK3MPI", 8) ||
                    hd_mpi_function_named(name) < HEDDLE_MPI_FUNCTIONS)
               ? WRAPPER
               : PROGRAM;
}

static bool is_in_wrapper(hd_map *owners, uintptr_t site)
{
    owners->value_size = sizeof(owner);
    owner *known = hd_map_reach(owners, site);
    if (known && *known == UNKNOWN)
        *known = ask_owner(site);
    return known && *known == WRAPPER;
}

static HD_NOINLINE void walk_out(hd_thread *self, hd_map *owners, hd_mpi_place *place)
{
    hd_walk walk;
    if (!hd_thread_walk(self, FRAMES_WALKED, &walk))
        return;
    for (uint32_t i = walk.depth; i-- > 1;) {
        if (walk.frames[i].address == place->site - 1 && is_in_wrapper(owners, place->site)) {
            place->site = walk.frames[i - 1].address + 1;
            place->frame = walk.frames[i].cfa - sizeof(uintptr_t);
        }
    }
    hd_thread_return_tracer(self);
}

uintptr_t hd_mpi_skip_wrappers(hd_mpi_place *place)
{
    hd_thread *self = hd_thread_self;
    hd_map *owners = self ? hd_thread_storage(self, &owners_key) : NULL;
    if (owners && is_in_wrapper(owners, place->site))
        walk_out(self, owners, place);
    return self ? hd_python_site(self, place->site) : place->site;
}
