#include "inject/mpi/entry/likeness.h"

#include "inject/mpi/entry/arguments.h"

static uint32_t bit_of(const heddle_mpi_call *call, heddle_mpi_role role)
{
    return heddle_mpi_has_arg(call, role) ? 1U << call->description->at[role] : 0;
}

static uintptr_t value_at(const heddle_mpi_call *call, int position)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, position);
    bool is_int = parameter->shape == HEDDLE_MPI_VALUE && parameter->type >= HEDDLE_MPI_TYPE_INT &&
                  parameter->type <= HEDDLE_MPI_TYPE_ERROR;
    uintptr_t word = call->args.words[position];
    return is_int ? (uintptr_t)(intptr_t)(int)word : word;
}

/* The request that the call starts or completes. A tool may pass on a copy of the handle. */
static heddle_mpi_handle first_request(const heddle_mpi_call *call)
{
    bool uses_requests = call->description->kind == HEDDLE_MPI_KIND_START ||
                         hd_mpi_completes_requests(call->description) ||
                         call->function == HEDDLE_MPI_Request_free;
    return uses_requests && hd_mpi_request_count(call) ? hd_mpi_request_at(call, 0) : 0;
}

hd_mpi_likeness hd_mpi_compare_calls(const heddle_mpi_call *programs, const heddle_mpi_call *tools,
                                     uint32_t *changed)
{
    uint32_t buffers =
        bit_of(tools, HEDDLE_MPI_ARG_SEND_BUFFER) | bit_of(tools, HEDDLE_MPI_ARG_RECV_BUFFER);
    uint32_t comm = bit_of(tools, HEDDLE_MPI_ARG_COMM), inputs = 0, outputs = 0, differing = 0;
    for (int i = 0; i < tools->description->arity; i++) {
        const heddle_mpi_parameter *parameter = hd_mpi_parameter(tools->description, i);
        if (parameter->type == HEDDLE_MPI_TYPE_STATUS)
            continue;
        *(parameter->shape == HEDDLE_MPI_VALUE || parameter->is_const ? &inputs : &outputs) |= 1U
                                                                                               << i;
        differing |= (uint32_t)(value_at(programs, i) != value_at(tools, i)) << i;
    }
    *changed = differing & (buffers ? inputs | buffers : comm);
    if (!differing)
        return HD_MPI_SAME;
    if (first_request(programs) != first_request(tools) ||
        (differing & comm && heddle_mpi_arg(tools, HEDDLE_MPI_ARG_COMM) == hd_mpi.COMM_SELF))
        return HD_MPI_UNLIKE;
    /* It moves the program's data or a copy of it, or else asks or answers as the program's does.
     */
    bool is_alike = buffers ? !(differing & buffers) || !(differing & inputs & ~buffers)
                            : !(differing & inputs & ~comm) || outputs & ~differing;
    return is_alike ? HD_MPI_ALIKE : HD_MPI_UNLIKE;
}
