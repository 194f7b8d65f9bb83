#include "inject/check/handle/handles.h"

#include "core/base/hash.h"
#include "core/memory/map.h"
#include "core/memory/pool.h"
#include "inject/check/handle/log_notes.h"
#include "inject/fault/holdings.h"
#include "inject/mpi/entry/constants.h"
#include "inject/runtime/thread.h"

/* In sets, so that the latest few are remembered whatever their addresses. */
#define VARIABLE_SETS 32
#define VARIABLES_IN_A_SET 4
#define TWINS_SEARCHED 32
#define LEAST_PILE 1000

static const struct {
    const char *noun, *cure;
} types[HD_HANDLE_TYPES] = {
    [HEDDLE_MPI_TYPE_COMM] = {"communicator", "MPI_Comm_free"},
    [HEDDLE_MPI_TYPE_DATATYPE] = {"datatype", "MPI_Type_free"},
    [HEDDLE_MPI_TYPE_GROUP] = {"group", "MPI_Group_free"},
    [HEDDLE_MPI_TYPE_OP] = {"operation", "MPI_Op_free"},
    [HEDDLE_MPI_TYPE_REQUEST] = {"request", "MPI_Request_free"},
    [HEDDLE_MPI_TYPE_INFO] = {"info", "MPI_Info_free"},
    [HEDDLE_MPI_TYPE_WIN] = {"window", "MPI_Win_free"},
    [HEDDLE_MPI_TYPE_FILE] = {"file", "MPI_File_close"},
};

typedef struct {
    uintptr_t variable;
    uint64_t when;
    hd_free_record record;
} emptied_variable;

static struct {
    hd_map handles;
    uint64_t created, ends;
    hd_free_record latest;
    emptied_variable emptied[VARIABLE_SETS][VARIABLES_IN_A_SET];
} tables[HD_HANDLE_TYPES];

const char *hd_handle_noun(heddle_mpi_type type)
{
    return type < HD_HANDLE_TYPES ? types[type].noun : NULL;
}

hd_handle_value *hd_handle_value_find(heddle_mpi_type type, heddle_mpi_handle value)
{
    return hd_map_find(&tables[type].handles, value);
}

static hd_handle_value *add_value(heddle_mpi_type type, heddle_mpi_handle value)
{
    tables[type].handles.value_size = sizeof(hd_handle_value);
    hd_handle_value *added = hd_map_reach(&tables[type].handles, value);
    if (added)
        added->is_predefined = hd_mpi_constant_name(type, value);
    return added;
}

hd_handle *hd_handle_add(heddle_mpi_type type, heddle_mpi_handle value, uintptr_t variable,
                         hd_call creation)
{
    hd_handle_value *known = hd_handle_value_find(type, value);
    if (!known)
        known = add_value(type, value);
    if (!known || known->is_predefined)
        return NULL;
    known->last.number = 0;
    hd_handle *handle = hd_pool_take(sizeof *handle);
    if (!handle)
        return NULL;
    *handle = (hd_handle){.older = known->newest,
                          .variable = variable,
                          .thread = hd_thread_self,
                          .number = ++tables[type].created,
                          .creation = creation,
                          .start = creation};
    *(known->newest ? &known->newest->newer : &known->oldest) = handle;
    known->newest = handle;
    known->handle_count++;
    return handle;
}

hd_handle *hd_handle_choose(const hd_handle_value *known, uintptr_t variable)
{
    hd_handle *twin = known->newest, *own = NULL;
    for (int searched = 0; twin && searched < TWINS_SEARCHED; searched++, twin = twin->older) {
        if (twin->variable == variable)
            return twin;
        if (!own && twin->thread == hd_thread_self)
            own = twin;
    }
    return own ? own : known->oldest;
}

/* The variable's own, or else the oldest in its set. */
static emptied_variable *place_of(heddle_mpi_type type, uintptr_t variable)
{
    emptied_variable *set = tables[type].emptied[hd_hash_pair(variable, 0) % VARIABLE_SETS];
    emptied_variable *oldest = set;
    for (emptied_variable *place = set; place < set + VARIABLES_IN_A_SET; place++) {
        if (place->variable == variable)
            return place;
        oldest = place->when < oldest->when ? place : oldest;
    }
    return oldest;
}

void hd_handle_remove(heddle_mpi_type type, hd_handle_value *known, hd_handle *handle,
                      uintptr_t variable, hd_call end)
{
    *(handle->older ? &handle->older->newer : &known->oldest) = handle->newer;
    *(handle->newer ? &handle->newer->older : &known->newest) = handle->older;
    known->handle_count--;
    known->last = tables[type].latest = (hd_free_record){handle->number, handle->creation, end};
    *place_of(type, variable) = (emptied_variable){variable, ++tables[type].ends, known->last};
    hd_log_note(HD_NOTE_ENDS, types[type].noun, handle->number);
    hd_in_flight_free(handle->buffers);
    hd_pool_give(handle);
}

const hd_free_record *hd_handle_last_freed(heddle_mpi_type type, uintptr_t variable)
{
    if (!variable)
        return tables[type].latest.number ? &tables[type].latest : NULL;
    const emptied_variable *place = place_of(type, variable);
    return place->variable == variable ? &place->record : NULL;
}

/* A job that `is_cut_short` might yet have released the handle. */
static void report_leak(heddle_mpi_type type, const hd_handle *handle, bool is_cut_short)
{
    bool is_active = hd_handle_is_active(handle);
    hd_call call = is_active ? handle->start : handle->creation;
    hd_fault leak = {.kind = HD_FAULT_HANDLE_LEAK,
                     .rule = is_active ? "never-completed" : "never-freed",
                     .path = call.path,
                     .counted = types[type].noun};
    if (is_cut_short)
        hd_fault_add(&leak,
                     "The %s from %s was still held when the process ended early.\n"
                     "If their number grows as the job runs, pass each to %s.",
                     types[type].noun, hd_call_name(call),
                     is_active ? "MPI_Wait or MPI_Test" : types[type].cure);
    else if (is_active)
        hd_fault_add(&leak,
                     "The request of %s was never completed.\n"
                     "Complete it with MPI_Wait or MPI_Test before MPI ends.",
                     hd_call_name(call));
    else
        hd_fault_add(&leak, "The %s from %s was never freed.\nPass it to %s before MPI ends.",
                     types[type].noun, hd_call_name(call), types[type].cure);
    hd_log_note(HD_NOTE_LEAKS, types[type].noun, handle->number);
}

void hd_handles_report_leaks(void)
{
    for (heddle_mpi_type type = 0; type < HD_HANDLE_TYPES; type++) {
        uint32_t cursor = 0;
        uint64_t value;
        for (hd_handle_value *known; (known = hd_map_next(&tables[type].handles, &cursor, &value));)
            for (hd_handle *handle = known->oldest; handle; handle = handle->newer) {
                if (!handle->is_exempt)
                    report_leak(type, handle, false);
                handle->is_exempt = true;
            }
    }
}

static hd_node_id leak_path(const hd_handle *handle)
{
    return (hd_handle_is_active(handle) ? handle->start : handle->creation).path;
}

/* Counts the handles of a type, or with a `piled_path` reports those. */
static void visit_pile(heddle_mpi_type type, hd_holdings_census *census, hd_node_id piled_path)
{
    uint32_t cursor = 0;
    uint64_t value;
    for (hd_handle_value *known; (known = hd_map_next(&tables[type].handles, &cursor, &value));)
        for (hd_handle *handle = known->oldest; handle; handle = handle->newer) {
            if (!handle->is_exempt && !piled_path)
                hd_census_count(census, leak_path(handle), 1);
            if (!handle->is_exempt && piled_path && leak_path(handle) == piled_path) {
                report_leak(type, handle, true);
                handle->is_exempt = true;
            }
        }
}

void hd_handles_report_piles(void)
{
    for (heddle_mpi_type type = 0; type < HD_HANDLE_TYPES; type++) {
        hd_holdings_census census = {0};
        visit_pile(type, &census, HD_NODE_ROOT);
        for (size_t i = 0; i < HD_CENSUS_KEYS; i++) {
            if (census.rows[i].count >= LEAST_PILE)
                visit_pile(type, &census, (hd_node_id)census.rows[i].key);
        }
    }
}

bool hd_handle_add_name(hd_string_builder *text, heddle_mpi_type type, heddle_mpi_handle value,
                        bool is_result)
{
    if (!hd_handle_noun(type))
        return false;
    hd_mpi_acquire(&hd_handles_lock);
    const hd_handle_value *known = hd_handle_value_find(type, value);
    uint32_t handle_count = known ? known->handle_count : 0;
    uint64_t number = handle_count ? known->newest->number : known ? known->last.number : 0;
    hd_mpi_release(&hd_handles_lock);
    if (!number)
        return false;
    hd_log_add_name(text, types[type].noun, number);
    hd_append(text, !handle_count                    ? " (ended)"
                    : handle_count > 1 && !is_result ? " (or a twin)"
                                                     : "");
    return true;
}
