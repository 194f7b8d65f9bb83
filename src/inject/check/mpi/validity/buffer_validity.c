#include "inject/check/mpi/validity/validity.h"

#include "inject/check/mpi/datatypes/buffers.h"
#include "inject/check/mpi/mismatch.h"
#include "inject/check/mpi/validity/reductions.h"
#include "inject/check/mpi/validity/storage.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/constants.h"

#include <inttypes.h>

#define NULL_PAGE 4096

static const char *name_at(const heddle_mpi_call *call, int position)
{
    return hd_mpi_parameter(call->description, position)->name;
}

static bool part_is_valid(const hd_mpi_buffer *buffer, int index, hd_direction direction)
{
    const heddle_mpi_call *call = buffer->call;
    hd_mpi_part part = hd_mpi_buffer_part(buffer, index);
    if (part.count < 0)
        return hd_reject_argument(call, buffer->count_at, "is negative: %" PRId64,
                                  part.count / HD_MAX(buffer->repeats, 1));
    if (part.count && hd_datatype_is_null(hd_mpi_handle_at(call, buffer->type_at, (size_t)index)))
        return hd_reject_argument(call, buffer->type_at, "is a null handle");
    hd_layout_bounds bounds =
        part.layout ? hd_layout_bounds_of(part.layout, part.count) : (hd_layout_bounds){0};
    if (bounds.low == bounds.high)
        return true;
    if (call->args.words[buffer->buffer_at] == (uintptr_t)hd_mpi.IN_PLACE)
        return hd_reject_argument(call, buffer->buffer_at,
                                  "is MPI_IN_PLACE, which is not allowed here");
    /* MPI_BOTTOM is NULL too, but comes with a type that holds addresses. */
    if (!call->args.words[buffer->buffer_at] &&
        (uintptr_t)part.address + (uintptr_t)bounds.low < NULL_PAGE)
        return hd_reject_argument(call, buffer->buffer_at, "is NULL");
    if (direction == HD_RECEIVED &&
        hd_signature_repeat(part.layout->signature, part.count).bytes > bounds.high - bounds.low)
        return hd_reject_argument(call, buffer->type_at,
                                  "has entries that overlap, so it cannot receive");
    return hd_storage_holds(call, buffer->buffer_at, part, buffer->displacements_at < 0);
}

static bool buffer_is_valid(const hd_mpi_buffer *buffer, hd_direction direction)
{
    const int arrays[] = {buffer->count_at, buffer->displacements_at, buffer->type_at};
    for (size_t i = 0; !buffer->parts && i < HD_COUNT(arrays); i++)
        if (arrays[i] >= 0 && !buffer->call->args.words[arrays[i]])
            return hd_reject_argument(buffer->call, arrays[i], "is NULL");
    for (int index = 0; index < buffer->parts; index++)
        if (!part_is_valid(buffer, index, direction))
            return false;
    return true;
}

/* Parts with gaps may interleave, so those count only if they are the same. */
static bool parts_overlap(hd_mpi_part a, hd_mpi_part b)
{
    if (!a.layout || !b.layout)
        return false;
    hd_layout_bounds first = hd_layout_bounds_of(a.layout, a.count),
                     second = hd_layout_bounds_of(b.layout, b.count);
    int64_t shift = (int64_t)((uintptr_t)b.address - (uintptr_t)a.address);
    if (first.low == first.high || second.low == second.high)
        return false;
    if (!hd_layout_is_dense(a.layout, a.count) || !hd_layout_is_dense(b.layout, b.count))
        return first.low == second.low + shift;
    return first.low < second.high + shift && second.low + shift < first.high;
}

static bool are_apart(const hd_mpi_buffer *sent, const hd_mpi_buffer *received)
{
    const heddle_mpi_call *call = sent->call;
    if (sent->buffer_at == received->buffer_at)
        return true;
    int pairs = sent->parts == 1 || received->parts == 1 ? sent->parts * received->parts
                                                         : HD_MIN(sent->parts, received->parts);
    for (int i = 0; i < pairs; i++)
        if (parts_overlap(hd_mpi_buffer_part(sent, i % sent->parts),
                          hd_mpi_buffer_part(received, i % received->parts))) {
            HD_MISMATCH("aliased-buffers",
                        "The buffers `%s` and `%s` of %s overlap.\nUse two buffers, or %s.",
                        name_at(call, sent->buffer_at), name_at(call, received->buffer_at),
                        call->description->name,
                        call->description->kind == HEDDLE_MPI_KIND_EXCHANGE
                            ? "MPI_Sendrecv_replace"
                            : "MPI_IN_PLACE where it is allowed");
            return false;
        }
    return true;
}

static bool operation_is_valid(const hd_mpi_buffer *buffer)
{
    const heddle_mpi_call *call = buffer->call;
    int position = (int)call->description->at[HEDDLE_MPI_ARG_OP];
    if (position < 0 || !buffer->parts)
        return true;
    heddle_mpi_handle op = call->args.words[position], type = call->args.words[buffer->type_at];
    const hd_layout *layout = hd_layout_find(type);
    if (!op || op == hd_mpi.OP_NULL)
        return hd_reject_argument(call, position, "is a null handle");
    if (call->description->kind == HEDDLE_MPI_KIND_COLLECTIVE &&
        (op == hd_mpi.REPLACE || op == hd_mpi.NO_OP))
        return hd_reject_argument(call, position, "is %s, which is only for one-sided calls",
                                  hd_mpi_constant_name(HEDDLE_MPI_TYPE_OP, op));
    return !layout || hd_reduction_suits(op, layout) ||
           hd_reject_argument(call, position, "is %s, which is not defined for %s",
                              hd_mpi_constant_name(HEDDLE_MPI_TYPE_OP, op),
                              hd_mpi_constant_name(HEDDLE_MPI_TYPE_DATATYPE, type));
}

bool hd_buffers_are_valid(const heddle_mpi_call *call)
{
    hd_mpi_buffer sent, received;
    bool sends = hd_mpi_buffer_of(call, HD_SENT, &sent);
    bool receives = hd_mpi_buffer_of(call, HD_RECEIVED, &received);
    return (!sends || buffer_is_valid(&sent, HD_SENT)) &&
           (!receives || buffer_is_valid(&received, HD_RECEIVED)) &&
           (!(sends || receives) || operation_is_valid(sends ? &sent : &received)) &&
           (!(sends && receives) || are_apart(&sent, &received));
}
