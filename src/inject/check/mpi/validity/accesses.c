#include "inject/check/mpi/validity/accesses.h"

#include "inject/check/mpi/datatypes/buffers.h"
#include "inject/check/mpi/mismatch.h"
#include "inject/check/mpi/validity/validity.h"
#include "inject/mpi/entry/arguments.h"

#include <inttypes.h>

static void check_move(const heddle_mpi_call *call, hd_mpi_part from, hd_mpi_part into)
{
    if (!from.layout || !into.layout)
        return;
    hd_signature data = hd_signature_repeat(from.layout->signature, from.count);
    hd_signature room = hd_signature_repeat(into.layout->signature, into.count);
    bool fits = data.bytes <= room.bytes;
    if (!fits || !hd_layout_accepts(into.layout, data))
        HD_MISMATCH(fits ? "type-mismatch" : "truncation", "%s moves %s into %s.",
                    call->description->name, hd_signature_in_words(data).text,
                    hd_signature_in_words(room).text);
}

static void check_bounds(const heddle_mpi_call *call, hd_mpi_part remote, const hd_exposure *target)
{
    int at = (int)call->description->at[HEDDLE_MPI_ARG_TARGET];
    hd_layout_bounds bounds = hd_layout_bounds_of(remote.layout, remote.count);
    int64_t start;
    if (bounds.low == bounds.high ||
        __builtin_mul_overflow(hd_mpi_integer_at(call, at + 1, 0), target->unit, &start))
        return;
    if (start < -bounds.low || start > target->bytes - bounds.high)
        HD_MISMATCH("window-bounds",
                    "%s reaches bytes %" PRId64 " to %" PRId64 " of a window that has %" PRId64
                    " bytes in rank %d.",
                    call->description->name, start + bounds.low, start + bounds.high - 1,
                    target->bytes, hd_mpi_int_arg(call, HEDDLE_MPI_ARG_TARGET));
}

void hd_check_access(const heddle_mpi_call *call, const hd_exposure *target)
{
    heddle_mpi_function base = call->description->base;
    bool single = base == HEDDLE_MPI_Fetch_and_op || base == HEDDLE_MPI_Compare_and_swap;
    int at = (int)call->description->at[HEDDLE_MPI_ARG_TARGET], type_at = single ? at - 1 : at + 3;
    hd_mpi_part remote = {.count = single ? 1 : hd_mpi_integer_at(call, at + 2, 0),
                          .layout = hd_layout_find(call->args.words[type_at])};
    if (remote.count > 0 && hd_datatype_is_null(call->args.words[type_at]))
        hd_reject_argument(call, type_at, "is a null handle");
    if (!remote.layout || remote.count < 0)
        return;
    hd_mpi_buffer buffer;
    if (hd_mpi_buffer_of(call, HD_SENT, &buffer))
        check_move(call, hd_mpi_buffer_part(&buffer, 0), remote);
    if (hd_mpi_buffer_of(call, HD_RECEIVED, &buffer))
        check_move(call, remote, hd_mpi_buffer_part(&buffer, 0));
    if (target)
        check_bounds(call, remote, target);
}
