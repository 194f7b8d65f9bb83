#include "host/attach/sample/placing.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/format/mpi_table.h"
#include "host/attach/read/frame_names.h"
#include "host/attach/read/target_module.h"

#include <string.h>

#define FRAME(walk, i) (&g_array_index((walk)->frames, hd_walked_frame, i))
#define NO_FUNCTION HEDDLE_MPI_FUNCTIONS

/* What is known of one address in the code. */
typedef struct {
    hd_frame frame;
    hd_target_module *module;
    unsigned code_class; /* 0 without a module */
    /* Each is HEDDLE_MPI_FUNCTIONS for none, and is looked up when it is first needed. */
    bool has_own, has_callee;
    heddle_mpi_function own, callee;
} spot;

struct hd_placer {
    hd_outside_segment *segment;
    hd_symbols *symbols;
    hd_target *target;
    GHashTable *spots; /* by address */
};

hd_placer *hd_placer_new(hd_outside_segment *segment, hd_symbols *symbols, hd_target *target)
{
    hd_placer placer = {segment, symbols, target, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&placer, sizeof placer);
}

void hd_placer_free(hd_placer *placer)
{
    if (placer)
        g_hash_table_unref(placer->spots);
    g_free(placer);
}

static spot *spot_at(hd_placer *placer, const hd_thread_walk *walk, guint index)
{
    uint64_t address = hd_walked_address(FRAME(walk, index));
    spot *known = g_hash_table_lookup(placer->spots, GSIZE_TO_POINTER(address));
    if (known)
        return known;
    known = g_new0(spot, 1);
    known->module = hd_target_module_at(placer->target, address);
    known->code_class = known->module ? hd_classify_module(known->module->path) : 0;
    known->frame = hd_outside_native_frame(placer->segment, placer->target, known->module, address);
    g_hash_table_insert(placer->spots, GSIZE_TO_POINTER(address), known);
    return known;
}

/* `symbol` is in any of the spellings of C and Fortran, such as "pmpi_send_f08_". */
static heddle_mpi_function function_called(const char *symbol)
{
    g_autofree char *lower = g_ascii_strdown(symbol, -1);
    const char *start = strstr(lower, "mpi_");
    if (!start || start - lower > 1)
        return NO_FUNCTION;
    g_autofree char *name = g_strconcat("MPI_", start + strlen("mpi_"), NULL);
    name[strlen("MPI_")] = g_ascii_toupper(name[strlen("MPI_")]);
    static const char *const endings[] = {"_", "_", "ts", "_f08", "_f"};
    heddle_mpi_function function = hd_mpi_function_named(name);
    for (size_t i = 0; function >= NO_FUNCTION && i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            name[strlen(name) - strlen(endings[i])] = '\0';
        function = hd_mpi_function_named(name);
    }
    return MIN(function, NO_FUNCTION);
}

static heddle_mpi_function own_function(hd_placer *placer, spot *at)
{
    if (!at->has_own) {
        g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(hd_location));
        hd_symbol_file_locate(hd_target_symbols(placer->target, at->module, placer->symbols),
                              hd_frame_offset(at->frame), locations);
        at->own = function_called(g_array_index(locations, hd_location, 0).function);
        at->has_own = true;
    }
    return at->own;
}

static heddle_mpi_function callee_of(hd_placer *placer, spot *at, uint64_t return_address)
{
    if (!at->has_callee) {
        g_autofree char *name = at->module ? hd_mpi_call_before(placer->symbols, placer->target,
                                                                at->module, return_address)
                                           : NULL;
        at->callee = name ? function_called(name) : NO_FUNCTION;
        at->has_callee = true;
    }
    return at->callee;
}

/* Of the call whose outermost frame in MPI's libraries has this index. */
static heddle_mpi_function mpi_function_from(hd_placer *placer, const hd_thread_walk *walk,
                                             guint entry)
{
    heddle_mpi_function function = own_function(placer, spot_at(placer, walk, entry));
    if (function == NO_FUNCTION && entry + 1 < walk->frames->len)
        function = callee_of(placer, spot_at(placer, walk, entry + 1), FRAME(walk, entry + 1)->pc);
    for (guint i = entry; function == NO_FUNCTION && i-- > 0;) {
        spot *inner = spot_at(placer, walk, i);
        function = inner->code_class == HD_CLASS_MPI ? own_function(placer, inner) : NO_FUNCTION;
    }
    return function;
}

/* Extends the path with the Python frames that run at `cfa` or further out. */
static hd_node_id add_python(hd_placer *placer, const hd_python_stack *python, guint *left,
                             uint64_t cfa, hd_node_id path)
{
    for (; *left > 0 && g_array_index(python->frames, hd_python_frame, *left - 1).anchor >= cfa;
         --*left) {
        const hd_python_names *names = &g_array_index(python->names, hd_python_names, *left - 1);
        path = hd_outside_child(
            placer->segment, path,
            hd_outside_python_frame(placer->segment, names->function, names->file, names->line));
    }
    return path;
}

/* Without an agent, a runtime's overhead cannot be told from its waits, which are far longer. */
static hd_state state_outside_mpi(hd_placer *placer, const hd_thread_walk *walk, bool is_asleep)
{
    guint inner = 0;
    while (inner + 1 < walk->frames->len &&
           spot_at(placer, walk, inner)->code_class == HD_CLASS_LIBC)
        inner++;
    return spot_at(placer, walk, inner)->code_class == HD_CLASS_THREADING ? HD_STATE_IDLE
           : is_asleep                                                    ? HD_STATE_BLOCKED
                                                                          : HD_STATE_WORK;
}

hd_outside_place hd_place_walk(hd_placer *placer, const hd_thread_walk *walk, bool is_asleep)
{
    hd_outside_segment *segment = placer->segment;
    hd_node_id root = walk->complete ? HD_NODE_ROOT
                                     : hd_outside_child(segment, HD_NODE_ROOT,
                                                        hd_marker_frame(HD_MARKER_INCOMPLETE));
    hd_outside_place place = {root, root, state_outside_mpi(placer, walk, is_asleep)};
    const hd_python_stack *python = walk->python_stack;
    guint python_left = python ? python->frames->len : 0;
    unsigned hidden = python ? HD_CLASS_INTERPRETER : 0;
    bool is_folded = false;
    for (guint i = walk->frames->len; i-- > 0;) {
        const spot *at = spot_at(placer, walk, i);
        place.physical = hd_outside_child(segment, place.physical, at->frame);
        if (is_folded)
            continue;
        place.path =
            add_python(placer, python, &python_left, hd_walked_cfa(walk->frames, i), place.path);
        bool is_in_mpi = at->code_class == HD_CLASS_MPI;
        heddle_mpi_function function = is_in_mpi ? mpi_function_from(placer, walk, i) : NO_FUNCTION;
        place.state = is_in_mpi ? HD_STATE_MPI : place.state;
        is_folded = function != NO_FUNCTION;
        if (is_folded)
            place.path =
                hd_outside_child(segment, place.path, hd_frame_of_kind(HD_FRAME_MPI, function, 0));
        else if (!(at->code_class & hidden))
            place.path = hd_outside_child(segment, place.path, at->frame);
    }
    return place;
}

bool hd_walk_is_a_workers(hd_placer *placer, const hd_thread_walk *walk)
{
    guint outer = walk->frames->len - 1;
    while (outer > 0 && spot_at(placer, walk, outer)->code_class == HD_CLASS_LIBC)
        outer--;
    const spot *start = spot_at(placer, walk, outer);
    return walk->complete && start->module &&
           (start->code_class == HD_CLASS_THREADING ||
            hd_library_is_blas(hd_file_name(start->module->path)));
}
