/* Keeps the layout of every datatype that the program holds. */
#include "core/memory/map.h"
#include "inject/check/mpi/datatypes/constructors.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"

#include <string.h>

typedef struct {
    const hd_layout *layout; /* NULL for a predefined type that has not been used yet */
    hd_basic first, second;  /* of a predefined type; a pair has both */
    uint32_t copies;         /* of the handle, each of which the program must free */
} entry;

static const heddle_mpi_call *const mpi = &hd_mpi_direct;
static bool wanted;
static heddle_spinlock lock;
static hd_map types = HD_MAP_OF(entry);

void hd_layouts_want(void)
{
    wanted = true;
}

static int64_t extent_of(heddle_mpi_handle datatype)
{
    int64_t lower = 0, extent = 0;
    heddle_MPI_Type_get_extent_x(mpi, datatype, &lower, &extent);
    return extent;
}

static hd_layout *ask_about(heddle_mpi_handle datatype, hd_basic basic)
{
    hd_layout *layout = hd_layout_new(0);
    int64_t size = 0;
    if (!layout)
        return NULL;
    heddle_MPI_Type_size_x(mpi, datatype, &size);
    heddle_MPI_Type_get_true_extent_x(mpi, datatype, &layout->first, &layout->span);
    layout->extent = extent_of(datatype);
    layout->signature = hd_signature_of(basic, size);
    layout->solid = size == layout->span;
    layout->is_opaque = !layout->solid;
    return layout;
}

static hd_layout *make_pair(heddle_mpi_handle datatype, entry known)
{
    const hd_layout *first = hd_layout_find(hd_basic_handle(known.first));
    const hd_layout *second = hd_layout_find(hd_basic_handle(known.second));
    hd_layout *pair = first && second ? hd_layout_new(2) : NULL;
    if (!pair)
        return NULL;
    pair->pieces[0] = (hd_layout_piece){0, 1, 0, 1, first};
    pair->pieces[1] = (hd_layout_piece){HD_MAX(first->extent, second->extent), 1, 0, 1, second};
    pair->extent = extent_of(datatype);
    hd_layout_complete(pair);
    return pair;
}

static entry look_up(heddle_mpi_handle datatype)
{
    hd_mpi_acquire(&lock);
    const entry *found = hd_map_find(&types, datatype);
    entry known = found ? *found : (entry){0};
    hd_mpi_release(&lock);
    return known;
}

static void store(heddle_mpi_handle datatype, entry fresh)
{
    hd_mpi_acquire(&lock);
    entry *place = hd_map_reach(&types, datatype);
    const hd_layout *unused = place ? place->layout : fresh.layout;
    if (place)
        *place = fresh;
    hd_mpi_release(&lock);
    hd_layout_drop(unused);
}

/* An MPI may lack a predefined type, so it is asked only about those that the program uses. */
const hd_layout *hd_layout_find(heddle_mpi_handle datatype)
{
    if (!hd_mpi_running)
        return NULL;
    entry known = look_up(datatype);
    if (known.layout || !known.first)
        return known.layout;
    hd_layout *made = known.second ? make_pair(datatype, known) : ask_about(datatype, known.first);
    if (made)
        made->predefined = true;
    known.layout = made;
    store(datatype, known);
    return made;
}

const hd_layout *hd_layout_learn(heddle_mpi_handle datatype)
{
    const hd_layout *known = hd_layout_find(datatype);
    if (known || datatype == hd_mpi.DATATYPE_NULL)
        return hd_layout_hold(known);
    return ask_about(datatype, HD_BASIC_UNKNOWN);
}

static int on_construct(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call);
    hd_layout *layout = error || !hd_mpi_running ? NULL : hd_layout_construct(call);
    if (layout) {
        heddle_mpi_handle made = hd_mpi_handle_at(call, call->description->arity - 1, 0);
        layout->extent = extent_of(made);
        store(made, (entry){.layout = layout, .copies = 1});
    }
    return error;
}

static void count_copy(heddle_mpi_handle datatype, int change)
{
    const hd_layout *unused = NULL;
    hd_mpi_acquire(&lock);
    entry *known = hd_map_find(&types, datatype);
    if (known && !known->first && !(known->copies += change)) {
        unused = known->layout;
        hd_map_remove(&types, known);
    }
    hd_mpi_release(&lock);
    hd_layout_drop(unused);
}

/* Before MPI can give the handle to another thread. */
static int on_free(heddle_mpi_call *call, void *state)
{
    (void)state;
    if (call->args.words[0])
        count_copy(hd_mpi_handle_at(call, 0, 0), -1);
    return heddle_mpi_next(call);
}

/* MPICH hands out further references to the types that it was given. */
static int on_get_contents(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call);
    for (int64_t i = error ? 0 : hd_mpi_ask_envelope(call->args.words[0]).datatypes; i--;)
        count_copy(hd_mpi_handle_at(call, call->description->arity - 1, (size_t)i), 1);
    return error;
}

static void add_predefined(heddle_mpi_handle datatype, hd_basic first, hd_basic second)
{
    if (datatype && datatype != hd_mpi.DATATYPE_NULL)
        store(datatype, (entry){.first = first, .second = second});
}

static bool start(heddle_mpi_setup *setup)
{
    if (!wanted)
        return false;
    for (hd_basic basic = 0; basic < HD_BASIC_KINDS; basic++)
        add_predefined(hd_basic_handle(basic), basic, 0);
    add_predefined(hd_mpi.FLOAT_INT, HD_BASIC_FLOAT, HD_BASIC_INT);
    add_predefined(hd_mpi.DOUBLE_INT, HD_BASIC_DOUBLE, HD_BASIC_INT);
    add_predefined(hd_mpi.LONG_INT, HD_BASIC_LONG, HD_BASIC_INT);
    add_predefined(hd_mpi.SHORT_INT, HD_BASIC_SHORT, HD_BASIC_INT);
    add_predefined(hd_mpi.TWO_INT, HD_BASIC_INT, HD_BASIC_INT);
    add_predefined(hd_mpi.LONG_DOUBLE_INT, HD_BASIC_LONG_DOUBLE, HD_BASIC_INT);
    add_predefined(hd_mpi.TWO_INTEGER, HD_BASIC_INTEGER, HD_BASIC_INTEGER);
    add_predefined(hd_mpi.TWO_REAL, HD_BASIC_REAL, HD_BASIC_REAL);
    add_predefined(hd_mpi.TWO_DOUBLE_PRECISION, HD_BASIC_DOUBLE_PRECISION,
                   HD_BASIC_DOUBLE_PRECISION);

    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *description = &hd_mpi_descriptions[function];
        if (description->arity &&
            strcmp(hd_mpi_parameter(description, description->arity - 1)->name, "newtype") == 0)
            setup->wrappers[function] = on_construct;
        else if (description->base == HEDDLE_MPI_Type_get_contents)
            setup->wrappers[function] = on_get_contents;
    }
    setup->wrappers[HEDDLE_MPI_Type_free] = on_free;
    return true;
}

const hd_mpi_tool hd_tool_layouts = {.name = "layouts", .start = start};
