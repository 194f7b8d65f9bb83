#include "inject/mpi/entry/python.h"

#include "core/memory/map.h"
#include "core/unwind/modules.h"
#include "inject/python/interpreter.h"
#include "inject/python/naming.h"

#define NOT_THE_CALLER 1

/* Each thread's sites by a place's key, or NOT_THE_CALLER. */
static hd_storage_key key = {.size = sizeof(hd_map)};
hd_frame hd_python_lines[HD_PYTHON_SITES_MAX];
static _Atomic uint32_t line_count;

/* 0 when there is no room. */
static HD_NOINLINE uintptr_t new_site(hd_python_reader *reader, const hd_python_code *code)
{
    hd_python_owner owner = hd_python_owner_of(reader, code, true);
    if (owner == HD_PYTHON_OF_MPI4PY || owner == HD_PYTHON_OF_INTERPRETER ||
        owner == HD_PYTHON_OF_IMPORT)
        return NOT_THE_CALLER;
    hd_frame line = hd_python_frame_of(reader, code, true);
    for (uint32_t i = HD_MIN(line_count, HD_PYTHON_SITES_MAX); line && i-- > 0;) {
        if (hd_python_lines[i] == line)
            return (uintptr_t)&hd_python_lines[i];
    }
    uint32_t index = line && line_count < HD_PYTHON_SITES_MAX ? line_count++ : HD_PYTHON_SITES_MAX;
    if (index >= HD_PYTHON_SITES_MAX)
        return 0;
    hd_python_lines[index] = line;
    return (uintptr_t)&hd_python_lines[index];
}

static uintptr_t callers_site(hd_thread *self, hd_map *sites)
{
    hd_python_look look;
    hd_python_reader *reader = hd_python_look_begin(&look, self, HD_PYTHON_CALLING);
    uint64_t states[HD_PYTHON_STATES_MAX];
    if (!hd_python_states_of(reader, self, states))
        return 0;
    /* Each `exec` of one line makes new places. */
    if (sites->count > 2 * HD_PYTHON_SITES_MAX)
        hd_map_clear(sites);
    sites->value_size = sizeof(uintptr_t);
    hd_python_cursor cursor = hd_python_cursor_at(reader, states[0]);
    for (hd_python_step step; (step = hd_python_next(reader, &cursor)) <= HD_PYTHON_ENTRY;) {
        if (step == HD_PYTHON_ENTRY)
            continue;
        uintptr_t *site = hd_map_reach(sites, hd_python_place_key(reader, &cursor.code));
        if (site && !*site)
            *site = new_site(reader, &cursor.code);
        if (!site || *site != NOT_THE_CALLER)
            return site ? *site : 0;
    }
    return 0;
}

uintptr_t hd_python_site(hd_thread *self, uintptr_t site)
{
    hd_map *sites = hd_own_python ? hd_thread_storage(self, &key) : NULL;
    const hd_module *module = sites ? hd_module_find(site) : NULL;
    uintptr_t line =
        module && module->code_class == HD_CLASS_MPI4PY ? callers_site(self, sites) : 0;
    return line ? line : site;
}
