#include "host/attach/read/frame_names.h"

#include "core/base/classifier.h"
#include "host/attach/read/target_module.h"

#include <inttypes.h>
#include <string.h>

#define FRAME(frames, i) (&g_array_index(frames, hd_walked_frame, i))

typedef struct {
    hd_symbols *symbols;
    hd_target *target;
    hd_paths *paths;
    GArray *sites; /* hd_id, innermost first */
    GArray *locations;
    char **problem;
} namer;

static hd_target_module *module_of(const hd_target *target, const GArray *frames, guint i)
{
    return hd_target_module_at(target, hd_walked_address(FRAME(frames, i)));
}

static bool is_of(const hd_target_module *module, unsigned classes)
{
    return module && hd_classify_module(module->path) & classes;
}

bool hd_frames_are_a_helpers(const hd_target *target, const GArray *frames)
{
    bool started_by_heddle = false;
    for (guint i = frames->len; i-- > 0;) {
        const hd_target_module *module = module_of(target, frames, i);
        if (is_of(module, HD_CLASS_HEDDLE))
            started_by_heddle = true;
        else if (!is_of(module, HD_CLASS_LIBC))
            return is_of(module, HD_CLASSES_OF_MPI | HD_CLASS_GPU_DRIVER);
    }
    return started_by_heddle;
}

static void locate(namer *self, hd_target_module *module, uint64_t address)
{
    hd_symbol_file *file = hd_target_symbols(self->target, module, self->symbols);
    if (!*self->problem)
        *self->problem = g_strdup(hd_symbol_file_problem(file));
    hd_symbol_file_locate(file, address - module->bias, self->locations);
}

static void add_site(namer *self, hd_function function, const hd_location *at)
{
    hd_id site = hd_paths_add_site(
        self->paths, (hd_site){hd_paths_add_distinct_function(self->paths, function, at->identity),
                               hd_paths_add_file(self->paths, at->file), at->line, at->inlined});
    g_array_append_val(self->sites, site);
}

static void add_bare_name(namer *self, const char *name, hd_frame_kind kind)
{
    add_site(self, (hd_function){.name = name, .module = "", .kind = kind}, &(hd_location){0});
}

char *hd_mpi_call_before(hd_symbols *symbols, const hd_target *target, hd_target_module *caller,
                         uint64_t return_address)
{
    uint8_t code[HD_CALL_SIZE];
    if (!hd_target_read(target, return_address - sizeof code, code, sizeof code))
        return NULL;
    uint64_t callee = hd_call_target(code, return_address);
    if (hd_target_module_at(target, callee) != caller)
        return NULL;
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(hd_location));
    hd_symbol_file *file = hd_target_symbols(target, caller, symbols);
    hd_symbol_file_locate(file, callee - caller->bias, locations);
    const char *stub = g_array_index(locations, hd_location, 0).function;
    g_autofree char *name =
        g_strndup(hd_mpi_standard_name(stub), strcspn(hd_mpi_standard_name(stub), "@"));
    return g_str_has_suffix(stub, "@plt") && hd_kind_of_symbol(name) == HD_FRAME_MPI
               ? g_steal_pointer(&name)
               : NULL;
}

static void add_vanished_mpi_call(namer *self, hd_target_module *caller, uint64_t return_address)
{
    g_autofree char *name = hd_mpi_call_before(self->symbols, self->target, caller, return_address);
    if (!name)
        return;
    guint count = self->sites->len;
    hd_id inner = count ? g_array_index(self->sites, hd_id, count - 1) : 0;
    if (strcmp(hd_paths_function(self->paths, hd_paths_site(self->paths, inner)->function)->name,
               name) != 0)
        add_bare_name(self, name, HD_FRAME_MPI);
}

static void add_frame(namer *self, hd_target_module *module, uint64_t address)
{
    if (!module) {
        g_autofree char *name = g_strdup_printf("0x%" PRIx64, address);
        add_bare_name(self, name, HD_FRAME_UNNAMED);
        return;
    }
    locate(self, module, address);
    for (guint i = self->locations->len; i-- > 0;) {
        const hd_location *at = &g_array_index(self->locations, hd_location, i);
        hd_frame_kind kind = at->named ? hd_kind_of_symbol(at->function) : HD_FRAME_UNNAMED;
        add_site(self, (hd_function){.name = at->function, .module = module->path, .kind = kind},
                 at);
    }
}

/* Adds the Python frames from `*next` on that run at `cfa`. False if there are none. */
static bool add_python(namer *self, const hd_python_stack *python, guint *next, uint64_t cfa)
{
    guint first = *next;
    for (; python && *next < python->frames->len &&
           g_array_index(python->frames, hd_python_frame, *next).anchor == cfa;
         ++*next) {
        const hd_python_names *names = &g_array_index(python->names, hd_python_names, *next);
        add_site(self,
                 (hd_function){.name = names->function, .module = "", .kind = HD_FRAME_PYTHON},
                 &(hd_location){.file = names->file, .line = names->line});
    }
    return *next > first;
}

/* The frame that a signal handler of heddle's interrupted, or that any handler has just returned
 * to; else 0. The frame between the two is the trampoline, which counts as interrupted as well. */
static guint first_frame_of_program(const hd_target *target, const GArray *frames)
{
    for (guint i = frames->len; i-- > 2;) {
        if (!FRAME(frames, i)->is_return && !FRAME(frames, i - 1)->is_return &&
            is_of(module_of(target, frames, i - 2), HD_CLASS_HEDDLE))
            return i;
    }
    bool in_trampoline =
        frames->len > 2 && !FRAME(frames, 1)->is_return && FRAME(frames, 2)->is_return;
    return in_trampoline ? 1 : 0;
}

bool hd_frames_are_in_a_tick(const hd_target *target, const GArray *frames)
{
    return first_frame_of_program(target, frames) > 0;
}

hd_id hd_name_frames(hd_symbols *symbols, hd_paths *paths, hd_target *target, const GArray *frames,
                     const hd_python_stack *python, bool is_complete, char **problem)
{
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(hd_location));
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(hd_id));
    namer self = {symbols, target, paths, sites, locations, problem};
    guint placed = 0;
    for (guint i = first_frame_of_program(target, frames); i < frames->len; i++) {
        hd_target_module *module = module_of(target, frames, i);
        if (add_python(&self, python, &placed, hd_walked_cfa(frames, i)) ||
            is_of(module, HD_CLASS_HEDDLE | (python ? HD_CLASS_INTERPRETER : 0)))
            continue;
        if (module && FRAME(frames, i)->is_return && i > 0 &&
            module != module_of(target, frames, i - 1))
            add_vanished_mpi_call(&self, module, FRAME(frames, i)->pc);
        add_frame(&self, module, hd_walked_address(FRAME(frames, i)));
    }
    if (!is_complete)
        add_bare_name(&self, hd_marker_name(HD_MARKER_INCOMPLETE), HD_FRAME_MARKER);
    add_python(&self, python, &placed, HD_PYTHON_OUTSIDE);
    hd_id path = 0;
    for (guint i = sites->len; i-- > 0;)
        path = hd_paths_add_path(paths, path, g_array_index(sites, hd_id, i));
    return path;
}
