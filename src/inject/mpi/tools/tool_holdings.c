/* Follows where each handle but a request was made, and notices when MPI can make no more. */
#include "inject/fault/holdings.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/place.h"
#include "inject/mpi/tools/holdings.h"
#include "inject/runtime/process.h"

/* MPICH has 2,048 contexts, which communicators, windows and files share. No MPI is known to refuse
 * any other handle before the second count, so an error before then has another cause. */
#define LEAST_CONTEXTS 1000
#define LEAST_OTHERS 60000

static const hd_resource resources[HEDDLE_MPI_TYPE_FILE + 1] = {
    [HEDDLE_MPI_TYPE_COMM] = HD_RESOURCE_COMMUNICATOR,
    [HEDDLE_MPI_TYPE_WIN] = HD_RESOURCE_WINDOW,
    [HEDDLE_MPI_TYPE_FILE] = HD_RESOURCE_MPI_FILE,
    [HEDDLE_MPI_TYPE_DATATYPE] = HD_RESOURCE_DATATYPE,
    [HEDDLE_MPI_TYPE_GROUP] = HD_RESOURCE_GROUP,
    [HEDDLE_MPI_TYPE_OP] = HD_RESOURCE_OPERATION,
    [HEDDLE_MPI_TYPE_INFO] = HD_RESOURCE_INFO};

static uint8_t made_position[HEDDLE_MPI_FUNCTIONS];
static _Thread_local hd_resource being_made;

static hd_resource resource_at(const heddle_mpi_description *function, int position)
{
    heddle_mpi_type type = hd_mpi_parameter(function, position)->type;
    return type < HD_COUNT(resources) ? resources[type] : HD_RESOURCE_NONE;
}

void hd_mpi_note_refusal(void)
{
    hd_resource most = being_made;
    for (hd_resource other = 0; hd_resource_takes_context(being_made) && other < HD_RESOURCE_COUNT;
         other++) {
        if (hd_resource_takes_context(other) && hd_holdings_count(other) > hd_holdings_count(most))
            most = other;
    }
    if (most && hd_holdings_count(most) >=
                    (hd_resource_takes_context(most) ? LEAST_CONTEXTS : LEAST_OTHERS))
        hd_note_shortage(most);
}

hd_node_id hd_mpi_site_path(heddle_mpi_function function, uintptr_t site)
{
    hd_node_id caller = hd_tree_child(hd_process_tree(), HD_NODE_ROOT, hd_mpi_site_frame(site));
    return hd_tree_child(hd_process_tree(), caller, hd_frame_of_kind(HD_FRAME_MPI, function, 0));
}

static int on_make(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    int position = made_position[call->function];
    hd_resource resource = being_made = resource_at(call->description, position);
    int error = heddle_mpi_next(call);
    /* The error of a file is mostly about its name. */
    if (error &&
        (resource != HD_RESOURCE_MPI_FILE || hd_holdings_count(resource) >= LEAST_CONTEXTS))
        hd_mpi_note_refusal();
    being_made = HD_RESOURCE_NONE;
    if (error || !hd_thread_self || !call->args.words[position])
        return error;
    heddle_mpi_handle handle = hd_mpi_handle_at(call, position, 0);
    if (handle != hd_mpi_null_handle(hd_mpi_parameter(call->description, position)->type))
        hd_holding_add(resource, handle, hd_mpi_site_path(call->function, call->site));
    return 0;
}

/* Before the call, since another thread may be given the handle at once. */
static int on_free(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    if (call->args.words[0])
        hd_holding_remove(resource_at(call->description, 0), hd_mpi_handle_at(call, 0, 0));
    return heddle_mpi_next(call);
}

static bool start(heddle_mpi_setup *setup)
{
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *about = &hd_mpi_descriptions[function];
        if (hd_mpi_frees_handle(about) && resource_at(about, 0))
            setup->wrappers[function] = on_free;
        for (int i = 0; i < about->arity; i++) {
            if (resource_at(about, i) && hd_mpi_parameter(about, i)->shape == HEDDLE_MPI_POINTER &&
                !hd_mpi_reads_through(about, i)) {
                made_position[function] = (uint8_t)i;
                setup->wrappers[function] = on_make;
            }
        }
    }
    return true;
}

const hd_mpi_tool hd_tool_holdings = {.name = "holdings", .start = start};
