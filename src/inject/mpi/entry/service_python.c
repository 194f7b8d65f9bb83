#include "core/memory/map.h"
#include "core/unwind/modules.h"
#include "inject/mpi/entry/entry.h"
#include "inject/mpi/entry/python.h"
#include "inject/python/cpython.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"
#include "inject/sample/path.h"

#include <string.h>

#define MPI4PY "/mpi4py/"
#define NOT_THE_USERS 1

typedef struct {
    hd_map sites;            /* by a frame's key: its site, or NOT_THE_USERS */
    const hd_module *mpi4py; /* the module that last turned out to be it */
    _Atomic hd_frame latest; /* the line of the thread's latest MPI call, or 0 */
} python_thread;

static hd_storage_key key = {.size = sizeof(python_thread)};
hd_frame hd_python_lines[HD_PYTHON_SITES_MAX];
static _Atomic uint32_t line_count;
static bool has_interpreter;

bool hd_python_find(void)
{
    return has_interpreter = hd_cpython_find();
}

/* The length of a path up to the end of its last "/mpi4py/", or 0. */
static size_t package_length(const char *path)
{
    size_t length = 0;
    for (const char *at = path; (at = strstr(at, MPI4PY)); at++)
        length = (size_t)(at - path) + strlen(MPI4PY);
    return length;
}

/* A link may give the installed package another path in Python than in the loader. */
static bool is_in_package(const char *file, const hd_module *mpi4py)
{
    return strncmp(file, mpi4py->path, package_length(mpi4py->path)) == 0;
}

/* 0 when there is no room. */
static HD_NOINLINE uintptr_t new_site(hd_cpython_frame frame, const hd_module *mpi4py)
{
    char function[256], file[1024];
    hd_string_builder text = hd_string_builder_start(function, sizeof function);
    hd_cpython_append_function(&text, frame);
    text = hd_string_builder_start(file, sizeof file);
    hd_cpython_append_file(&text, frame);
    if (hd_classify_file(file) & (HD_CLASS_MPI4PY | HD_CLASS_INTERPRETER) ||
        is_in_package(file, mpi4py))
        return NOT_THE_USERS;
    uint32_t index = line_count < HD_PYTHON_SITES_MAX ? line_count++ : HD_PYTHON_SITES_MAX;
    if (index >= HD_PYTHON_SITES_MAX)
        return 0;
    /* From now on every call must say whether it comes from a line. */
    if (index == 0)
        hd_mpi_close_short_ways();
    hd_python_lines[index] =
        hd_process_source_frame(HD_FRAME_PYTHON, function, file, hd_cpython_line(frame));
    return hd_python_lines[index] ? (uintptr_t)&hd_python_lines[index] : 0;
}

static uintptr_t users_site(python_thread *own)
{
    own->sites.value_size = sizeof(uintptr_t);
    for (hd_cpython_frame frame = hd_cpython_innermost(); frame.frame;
         frame = hd_cpython_caller(frame)) {
        uintptr_t *site = hd_map_reach(&own->sites, hd_cpython_key(frame));
        if (site && !*site)
            *site = new_site(frame, own->mpi4py);
        if (!site || *site != NOT_THE_USERS)
            return site ? *site : 0;
    }
    return 0;
}

uintptr_t hd_python_site(hd_thread *self, uintptr_t site)
{
    python_thread *own = has_interpreter ? hd_thread_storage(self, &key) : NULL;
    if (!own)
        return site;
    const hd_module *module = hd_module_find(site);
    if (module && module->code_class == HD_CLASS_MPI4PY)
        own->mpi4py = module;
    uintptr_t line = module && module == own->mpi4py ? users_site(own) : 0;
    own->latest = line ? hd_python_site_frame(line) : 0;
    return line ? line : site;
}

hd_frame hd_python_save_line(hd_thread *self)
{
    const python_thread *own = hd_thread_storage_if_any(self, &key);
    return own ? own->latest : 0;
}

void hd_python_restore_line(hd_thread *self, hd_frame line)
{
    python_thread *own = hd_thread_storage_if_any(self, &key);
    if (own)
        own->latest = line;
}

/* Puts the line in front of the frame that the MPI service has named. */
static void shape(hd_sample *sample)
{
    const python_thread *own = hd_thread_storage_if_any(sample->thread, &key);
    hd_frame line = own && sample->state == HD_STATE_MPI ? own->latest : 0;
    uint32_t call = line ? sample->depth : 0;
    while (call > 0 && hd_kind_of_frame(sample->frames[call - 1].frame) != HD_FRAME_MPI)
        call--;
    hd_stack_frame *frame = call ? hd_sample_splice(sample, call - 1, 0, 1) : NULL;
    if (frame)
        *frame = (hd_stack_frame){.cfa = frame[1].cfa, .frame = line};
}

const hd_service hd_service_python = {.shape = shape};
