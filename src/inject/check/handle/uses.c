#include "inject/check/handle/uses.h"

#include "inject/check/mpi/datatypes/buffers.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/constants.h"
#include "inject/mpi/entry/place.h"

#include <string.h>

static bool is_used(const heddle_mpi_description *function, int position)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, position);
    /* Only one rank's count. */
    if (strcmp(parameter->name, "peer_comm") == 0 || strcmp(parameter->name, "remote_group") == 0 ||
        (parameter->type == HEDDLE_MPI_TYPE_INFO && function->kind == HEDDLE_MPI_KIND_NEW_COMM &&
         function->at[HEDDLE_MPI_ARG_ROOT] >= 0))
        return false;
    if (parameter->shape == HEDDLE_MPI_ARRAY)
        return parameter->is_const || hd_mpi_reads_through(function, position) ||
               function->base == HEDDLE_MPI_Type_struct;
    return parameter->shape == HEDDLE_MPI_VALUE ||
           (hd_mpi_reads_through(function, position) && !hd_mpi_frees_handle(function));
}

uint16_t hd_uses_positions(const heddle_mpi_description *function)
{
    /* A generalised request may be freed before it is declared complete. */
    if (function->kind == HEDDLE_MPI_KIND_CONVERSION ||
        function->base == HEDDLE_MPI_Grequest_complete || function->base == HEDDLE_MPI_Abort)
        return 0;
    uint16_t positions = 0;
    for (int i = 0; i < function->arity; i++)
        if (hd_handle_noun(hd_mpi_parameter(function, i)->type) && is_used(function, i))
            positions |= 1U << i;
    return positions;
}

static bool has_buffers(const heddle_mpi_description *function)
{
    return function->kind != HEDDLE_MPI_KIND_OTHER &&
           (function->at[HEDDLE_MPI_ARG_SEND_TYPE] >= 0 ||
            function->at[HEDDLE_MPI_ARG_RECV_TYPE] >= 0);
}

static bool needs_commit(const heddle_mpi_description *function)
{
    heddle_mpi_function base = function->base;
    return has_buffers(function) || base == HEDDLE_MPI_Pack || base == HEDDLE_MPI_Unpack ||
           base == HEDDLE_MPI_Pack_external || base == HEDDLE_MPI_Unpack_external ||
           base == HEDDLE_MPI_Reduce_local || base == HEDDLE_MPI_File_set_view;
}

static bool accepts_null(const heddle_mpi_call *call, heddle_mpi_type type)
{
    switch (call->description->base) {
    case HEDDLE_MPI_Comm_get_name:
    case HEDDLE_MPI_Type_get_name:
    case HEDDLE_MPI_Win_get_name:
    case HEDDLE_MPI_File_get_errhandler:
    case HEDDLE_MPI_File_set_errhandler:
    case HEDDLE_MPI_File_call_errhandler:
        return true;
    case HEDDLE_MPI_Start:
    case HEDDLE_MPI_Startall:
    case HEDDLE_MPI_Cancel:
        return false;
    default:
        return type == HEDDLE_MPI_TYPE_REQUEST ||
               (type == HEDDLE_MPI_TYPE_INFO &&
                strncmp(call->description->name, "MPI_Info_", strlen("MPI_Info_")) != 0);
    }
}

/* Does this rank move any data with the datatype? If not, it may be anything. */
static bool is_significant(const heddle_mpi_call *call, int position, size_t index)
{
    const heddle_mpi_description *function = call->description;
    if (!has_buffers(function))
        return true;
    if (position != function->at[HEDDLE_MPI_ARG_SEND_TYPE] &&
        position != function->at[HEDDLE_MPI_ARG_RECV_TYPE]) /* the target's, after its count */
        return hd_mpi_integer_at(call, position - 1, 0) > 0;
    bool is_array = hd_mpi_is_array(call, position);
    for (hd_direction direction = HD_SENT; direction <= HD_RECEIVED; direction++) {
        hd_mpi_buffer buffer;
        if (!hd_mpi_buffer_of(call, direction, &buffer) || buffer.type_at != position)
            continue;
        for (int i = (int)index; i < (is_array ? (int)index + 1 : buffer.parts); i++)
            if (hd_mpi_buffer_part(&buffer, i).count > 0)
                return true;
    }
    return false;
}

static const char *end_in_words(const hd_free_record *record)
{
    return hd_mpi_completes_requests(&hd_mpi_descriptions[record->end.function]) ? "completed"
                                                                                 : "freed";
}

static void report_ended(const heddle_mpi_call *call, const char *rule, heddle_mpi_type type,
                         const hd_free_record *record)
{
    hd_handle_misuse(rule, hd_call_of(call), hd_related_call("it ended here", record->end),
                     hd_related_call("it was made here", record->creation),
                     "The %s given to %s was already %s by %s.", hd_handle_noun(type),
                     call->description->name, end_in_words(record), hd_call_name(record->end));
}

/* Freeing nulls the variable, and Open MPI turns a stale Fortran handle into 0. */
static void report_null(const heddle_mpi_call *call, const char *rule, heddle_mpi_type type,
                        heddle_mpi_handle value, const hd_free_record *record)
{
    const char *name = hd_mpi_constant_name(type, value);
    hd_handle_misuse(rule, hd_call_of(call),
                     hd_related_call("one ended here, which may be this one", record->end),
                     hd_related_call("that one was made here", record->creation),
                     "The %s given to %s is %s, as one is after %s.", hd_handle_noun(type),
                     call->description->name, name ? name : "invalid", hd_call_name(record->end));
}

static bool is_null(heddle_mpi_type type, heddle_mpi_handle value)
{
    return !value || value == hd_mpi_null_handle(type);
}

/* Open MPI 4 has persistent collectives only as MPIX_ functions, which no tool sees, and gives them
 * the requests that other collectives have left. */
static void forget_if_taken_by_extension(const heddle_mpi_call *call, hd_handle_value *known)
{
    if (known && !known->handle_count && !hd_mpi.has(HEDDLE_MPI_Bcast_init) &&
        hd_mpi_descriptions[known->last.creation.function].kind == HEDDLE_MPI_KIND_COLLECTIVE &&
        (call->description->kind == HEDDLE_MPI_KIND_START ||
         call->function == HEDDLE_MPI_Request_free))
        known->last.number = 0;
}

/* What is known of a handle, copied so that MPI can be asked things without the lock. */
typedef struct {
    hd_free_record ended;
    bool is_uncommitted, is_named_twice;
    hd_call creation;
} handle_state;

/* `array` numbers the call if it may complete each request that it names, and is otherwise 0. */
static handle_state state_of(const heddle_mpi_call *call, heddle_mpi_type type,
                             heddle_mpi_handle value, uint64_t array)
{
    handle_state found = {0};
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle_value *known = hd_handle_value_find(type, value);
    forget_if_taken_by_extension(call, known);
    if (is_null(type, value)) {
        const hd_free_record *latest = hd_handle_last_freed(type, 0);
        found.ended = latest ? *latest : found.ended;
    } else if (known && known->handle_count) {
        known->namings = known->named_by == array ? known->namings + 1 : 1;
        known->named_by = array;
        found.is_named_twice =
            array && known->namings > known->handle_count && hd_handle_is_active(known->newest);
        found.is_uncommitted = known->is_uncommitted;
        found.creation = known->newest->creation;
    } else if (known) {
        found.ended = known->last;
    }
    hd_mpi_release(&hd_handles_lock);
    return found;
}

static void check_handle(const heddle_mpi_call *call, int position, size_t index, uint64_t array)
{
    heddle_mpi_type type = hd_mpi_parameter(call->description, position)->type;
    heddle_mpi_handle value = hd_mpi_handle_at(call, position, index);
    if (value == hd_mpi_null_handle(type) && accepts_null(call, type))
        return;
    handle_state found = state_of(call, type, value, array);
    found.is_uncommitted = found.is_uncommitted && needs_commit(call->description);
    if (HD_LIKELY(!found.ended.number && !found.is_uncommitted && !found.is_named_twice))
        return;
    if (type == HEDDLE_MPI_TYPE_DATATYPE &&
        (hd_mpi_is_bindings_type(value) || !is_significant(call, position, index)))
        return;
    hd_related made = hd_related_call("it was made here", found.creation);
    if (found.is_uncommitted)
        hd_handle_misuse("uncommitted-type", hd_call_of(call), made, HD_UNRELATED,
                         "The datatype given to %s was never committed.\n"
                         "Pass it to MPI_Type_commit first.",
                         call->description->name);
    else if (found.is_named_twice)
        hd_handle_misuse("request-named-twice", hd_call_of(call), made, HD_UNRELATED,
                         "The array given to %s holds one request twice.", call->description->name);
    else if (is_null(type, value))
        report_null(call, "use-after-free", type, value, &found.ended);
    else
        report_ended(call, "use-after-free", type, &found.ended);
}

static int64_t length_of(const heddle_mpi_call *call, int position)
{
    const heddle_mpi_description *function = call->description;
    heddle_mpi_shape shape = hd_mpi_parameter(function, position)->shape;
    if (shape == HEDDLE_MPI_VALUE || !call->args.words[position])
        return shape == HEDDLE_MPI_VALUE;
    if (shape == HEDDLE_MPI_POINTER)
        return 1;
    if (function->kind != HEDDLE_MPI_KIND_COLLECTIVE)
        return hd_mpi_integer_at(call, 0, 0);
    hd_mpi_buffer buffer;
    bool sent = position == function->at[HEDDLE_MPI_ARG_SEND_TYPE];
    return hd_mpi_buffer_of(call, sent ? HD_SENT : HD_RECEIVED, &buffer) ? buffer.parts : 0;
}

void hd_uses_check(const heddle_mpi_call *call, uint16_t positions)
{
    static _Atomic uint64_t arrays;
    bool completes = hd_mpi_completes_requests(call->description);
    for (unsigned left = positions; left; left &= left - 1) {
        int position = __builtin_ctz(left);
        int64_t length = length_of(call, position);
        uint64_t array = completes && length > 1 ? ++arrays : 0;
        for (int64_t i = 0; i < length; i++)
            check_handle(call, position, (size_t)i, array);
    }
}

void hd_uses_check_free(const heddle_mpi_call *call)
{
    heddle_mpi_type type = hd_mpi_parameter(call->description, 0)->type;
    uintptr_t variable = call->args.words[0];
    heddle_mpi_handle value = hd_mpi_handle_at(call, 0, 0);
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle_value *known = hd_handle_value_find(type, value);
    forget_if_taken_by_extension(call, known);
    const hd_free_record *emptied = hd_handle_last_freed(type, value ? variable : 0);
    const char *constant =
        known && !known->is_predefined ? NULL : hd_mpi_constant_name(type, value);
    if (is_null(type, value) && emptied)
        report_null(call, "double-free", type, value, emptied);
    else if (known && !known->handle_count && known->last.number)
        report_ended(call, "double-free", type, &known->last);
    else if (constant && (type != HEDDLE_MPI_TYPE_GROUP || value != hd_mpi.GROUP_EMPTY))
        hd_handle_misuse("free-predefined", hd_call_of(call), HD_UNRELATED, HD_UNRELATED,
                         "%s was given %s, which cannot be freed.", call->description->name,
                         constant);
    hd_mpi_release(&hd_handles_lock);
}
