#include "inject/check/handle/new_handles.h"

#include "inject/check/handle/requests.h"
#include "inject/mpi/entry/adapter.h"

uint16_t hd_new_handles_positions(const heddle_mpi_description *function, uint16_t used)
{
    uint16_t positions = 0;
    for (int i = 0; i < function->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, i);
        if (hd_handle_noun(parameter->type) && (parameter->shape == HEDDLE_MPI_POINTER ||
                                                (parameter->shape == HEDDLE_MPI_ARRAY &&
                                                 function->base == HEDDLE_MPI_Type_get_contents)))
            positions |= 1U << i;
    }
    return positions & ~used;
}

/* These return the same handle each time, which stays MPI's. */
static bool keeps_ownership(heddle_mpi_function base)
{
    return base == HEDDLE_MPI_Comm_get_parent || base == HEDDLE_MPI_Type_match_size ||
           base == HEDDLE_MPI_Type_create_f90_real || base == HEDDLE_MPI_Type_create_f90_integer ||
           base == HEDDLE_MPI_Type_create_f90_complex || base == HEDDLE_MPI_Type_get_value_index ||
           base == HEDDLE_MPI_T_cvar_get_info || base == HEDDLE_MPI_T_pvar_get_info;
}

/* These return predefined types as they are, and others as references that must be freed. */
static bool reveals_types(heddle_mpi_function base)
{
    return base == HEDDLE_MPI_Type_get_contents || base == HEDDLE_MPI_File_get_view;
}

static bool starts_uncommitted(const heddle_mpi_call *call, const hd_handle_value *before)
{
    heddle_mpi_function base = call->description->base;
    if (reveals_types(base))
        return before && before->handle_count && before->is_uncommitted;
    if (base != HEDDLE_MPI_Type_dup)
        return !keeps_ownership(base);
    const hd_handle_value *original =
        hd_handle_value_find(HEDDLE_MPI_TYPE_DATATYPE, call->args.words[0]);
    return original && original->handle_count && original->is_uncommitted;
}

static hd_handle *add_handle(const heddle_mpi_call *call, heddle_mpi_type type,
                             heddle_mpi_handle value, uintptr_t variable, hd_call creation)
{
    heddle_mpi_function base = call->description->base;
    const hd_handle_value *before = hd_handle_value_find(type, value);
    if ((keeps_ownership(base) || reveals_types(base)) && before && before->handle_count &&
        before->newest->is_exempt)
        return NULL;
    bool uncommitted = type == HEDDLE_MPI_TYPE_DATATYPE && starts_uncommitted(call, before);
    hd_handle *handle = hd_handle_add(type, value, variable, creation);
    if (!handle)
        return NULL;
    handle->is_exempt = keeps_ownership(base);
    if (type == HEDDLE_MPI_TYPE_DATATYPE)
        hd_handle_value_find(type, value)->is_uncommitted = uncommitted;
    return handle;
}

void hd_new_handles_add(const heddle_mpi_call *call, uint16_t positions, hd_in_flight *buffers)
{
    hd_call creation = hd_call_of(call);
    for (unsigned left = positions; left; left &= left - 1) {
        int position = __builtin_ctz(left);
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, position);
        uintptr_t variable = call->args.words[position];
        int64_t count = !variable ? 0
                        : parameter->shape == HEDDLE_MPI_ARRAY
                            ? hd_mpi_ask_envelope(call->args.words[0]).datatypes
                            : 1;
        for (int64_t i = 0; i < count; i++, variable += hd_mpi.handle_size) {
            heddle_mpi_handle value = hd_mpi_handle_at(call, position, (size_t)i);
            if (reveals_types(call->description->base) &&
                hd_mpi_ask_envelope(value).combiner == hd_mpi.COMBINER_NAMED)
                continue;
            hd_mpi_acquire(&hd_handles_lock);
            hd_handle *handle = add_handle(call, parameter->type, value, variable, creation);
            if (parameter->type == HEDDLE_MPI_TYPE_REQUEST)
                hd_requests_add(call, handle, buffers);
            hd_mpi_release(&hd_handles_lock);
        }
    }
}
