#include "inject/check/handle/lives.h"

#include "core/base/hash.h"
#include "inject/check/handle/log_notes.h"
#include "inject/check/mpi/pool.h"
#include "inject/mpi/entry/constants.h"
#include "inject/mpi/map.h"
#include "inject/runtime/thread.h"

#include <stdio.h>

/* In sets, so that the latest few are remembered whatever their addresses. */
#define VARIABLE_SETS 32
#define VARIABLES_IN_A_SET 4
#define TWINS_SEARCHED 32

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
    hd_epitaph epitaph;
} emptied_variable;

static struct {
    hd_mpi_map handles;
    uint64_t births, ends;
    hd_epitaph latest;
    emptied_variable emptied[VARIABLE_SETS][VARIABLES_IN_A_SET];
} tables[HD_HANDLE_TYPES];

const char *hd_handle_noun(heddle_mpi_type type)
{
    return type < HD_HANDLE_TYPES ? types[type].noun : NULL;
}

heddle_mpi_handle hd_handle_read(heddle_mpi_type type, uintptr_t variable, size_t index)
{
    return type == HEDDLE_MPI_TYPE_FILE
               ? ((const heddle_mpi_handle *)variable)[index]
               : heddle_mpi_handle_at(&hd_mpi, (const void *)variable, index);
}

hd_handle *hd_handle_find(heddle_mpi_type type, heddle_mpi_handle handle)
{
    return hd_mpi_map_find(&tables[type].handles, handle);
}

static hd_handle *add_handle(heddle_mpi_type type, heddle_mpi_handle handle)
{
    tables[type].handles.value_size = sizeof(hd_handle);
    hd_handle *added = handle == UINT64_MAX ? NULL : hd_mpi_map_add(&tables[type].handles, handle);
    if (added)
        added->is_predefined = hd_mpi_constant_name(type, handle);
    return added;
}

hd_life *hd_life_begin(heddle_mpi_type type, heddle_mpi_handle handle, uintptr_t variable,
                       hd_deed birth)
{
    hd_handle *known = hd_handle_find(type, handle);
    if (!known)
        known = add_handle(type, handle);
    if (!known || known->is_predefined)
        return NULL;
    known->last.number = 0;
    hd_life *life = hd_pool_take(sizeof *life);
    if (!life)
        return NULL;
    *life = (hd_life){.older = known->newest,
                      .variable = variable,
                      .thread = hd_thread_self,
                      .number = ++tables[type].births,
                      .birth = birth,
                      .start = birth};
    *(known->newest ? &known->newest->newer : &known->oldest) = life;
    known->newest = life;
    known->lives++;
    return life;
}

hd_life *hd_life_choose(const hd_handle *known, uintptr_t variables, size_t count, bool emptied)
{
    if (known->lives <= 1)
        return known->newest;
    hd_life *life = known->newest, *own = NULL;
    for (int searched = 0; life && searched < TWINS_SEARCHED; searched++, life = life->older) {
        if (life->variable - variables < count * hd_mpi.handle_size &&
            (!emptied ||
             hd_handle_read(HEDDLE_MPI_TYPE_REQUEST, life->variable, 0) == hd_mpi.REQUEST_NULL))
            return life;
        if (!own && life->thread == hd_thread_self)
            own = life;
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

void hd_life_end(heddle_mpi_type type, hd_handle *known, hd_life *life, uintptr_t variable,
                 hd_deed end)
{
    *(life->older ? &life->older->newer : &known->oldest) = life->newer;
    *(life->newer ? &life->newer->older : &known->newest) = life->older;
    known->lives--;
    known->last = tables[type].latest = (hd_epitaph){life->number, life->birth, end};
    *place_of(type, variable) = (emptied_variable){variable, ++tables[type].ends, known->last};
    hd_log_note(HD_NOTE_ENDS, type, life->number);
    hd_loan_free(life->loan);
    hd_pool_give(life);
}

const hd_epitaph *hd_life_last_ended(heddle_mpi_type type, uintptr_t variable)
{
    if (!variable)
        return tables[type].latest.number ? &tables[type].latest : NULL;
    const emptied_variable *place = place_of(type, variable);
    return place->variable == variable ? &place->epitaph : NULL;
}

static void report_leak(heddle_mpi_type type, const hd_life *life)
{
    char message[200];
    if (life->is_active)
        snprintf(message, sizeof message,
                 "The request of %s was never completed.\n"
                 "Complete it with MPI_Wait or MPI_Test before MPI ends.",
                 hd_deed_name(life->start));
    else
        snprintf(message, sizeof message,
                 "The %s from %s was never freed.\nPass it to %s before MPI ends.",
                 types[type].noun, hd_deed_name(life->birth), types[type].cure);
    HD_FAULT(.kind = HD_FAULT_HANDLE_LEAK,
             .rule = life->is_active ? "never-completed" : "never-freed", .message = message,
             .path = life->is_active ? life->start.path : life->birth.path,
             .counted = types[type].noun);
    hd_log_note(HD_NOTE_LEAKS, type, life->number);
}

void hd_lives_report_leaks(void)
{
    for (heddle_mpi_type type = 0; type < HD_HANDLE_TYPES; type++) {
        uint32_t cursor = 0;
        uint64_t handle;
        for (hd_handle *known; (known = hd_mpi_map_next(&tables[type].handles, &cursor, &handle));)
            for (hd_life *life = known->oldest; life; life = life->newer) {
                if (!life->is_lent)
                    report_leak(type, life);
                life->is_lent = true;
            }
    }
}
