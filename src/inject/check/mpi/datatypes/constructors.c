#include "inject/check/mpi/datatypes/constructors.h"

#include "inject/mpi/entry/arguments.h"

/* One dimension of an array: of `size` elements, `taken` come every `period` from `start` on. */
typedef struct {
    int64_t size, start, taken, period;
} dimension;

static const hd_layout *old_type(const heddle_mpi_call *call, size_t index)
{
    return hd_layout_learn(hd_mpi_handle_at(call, call->description->arity - 2, index));
}

/* Takes over the hold on the piece's element. */
static hd_layout *of_one_piece(hd_layout_piece piece)
{
    hd_layout *layout = piece.element ? hd_layout_new(1) : NULL;
    if (!layout) {
        hd_layout_drop(piece.element);
        return NULL;
    }
    layout->pieces[0] = piece;
    hd_layout_complete(layout);
    return layout;
}

static hd_layout *strided(const heddle_mpi_call *call, bool in_bytes)
{
    const hd_layout *old = old_type(call, 0);
    int64_t unit = in_bytes || !old ? 1 : old->extent;
    return of_one_piece((hd_layout_piece){.blocks = hd_mpi_integer_at(call, 0, 0),
                                          .length = hd_mpi_integer_at(call, 1, 0),
                                          .stride = hd_mpi_integer_at(call, 2, 0) * unit,
                                          .element = old});
}

static hd_layout *listed(const heddle_mpi_call *call, bool in_bytes)
{
    hd_layout *layout = hd_layout_new((size_t)hd_mpi_integer_at(call, 0, 0));
    for (size_t i = 0; layout && i < layout->piece_count; i++) {
        const hd_layout *old = old_type(call, i);
        if (!old) {
            hd_layout_drop(layout);
            return NULL;
        }
        int64_t offset = hd_mpi_integer_at(call, 2, i) * (in_bytes ? 1 : old->extent);
        layout->pieces[i] = (hd_layout_piece){offset, 1, 0, hd_mpi_integer_at(call, 1, i), old};
    }
    if (layout)
        hd_layout_complete(layout);
    return layout;
}

/* Takes over the hold on `row`. The last block may be cut short by the array's end. */
static hd_layout *add_dimension(const hd_layout *row, dimension d)
{
    hd_layout *layout = row ? hd_layout_new(2) : NULL;
    if (!layout) {
        hd_layout_drop(row);
        return NULL;
    }
    int64_t unit = row->extent, room = d.size - d.start, period = HD_MAX(d.period, 1);
    int64_t whole = room >= d.taken ? (room - d.taken) / period + 1 : 0;
    int64_t rest = HD_MAX(room - whole * period, 0);
    layout->pieces[0] = (hd_layout_piece){d.start * unit, whole, period * unit, d.taken, row};
    layout->pieces[1] = (hd_layout_piece){(d.size - rest) * unit, 1, 0, rest, hd_layout_hold(row)};
    layout->extent = d.size * unit;
    hd_layout_complete(layout);
    return layout;
}

static dimension subarray_dimension(const heddle_mpi_call *call, int index)
{
    int64_t size = hd_mpi_integer_at(call, HD_AT(Type_create_subarray, sizes), index);
    return (dimension){size, hd_mpi_integer_at(call, HD_AT(Type_create_subarray, starts), index),
                       hd_mpi_integer_at(call, HD_AT(Type_create_subarray, subsizes), index), size};
}

/* The grid of processes is in C's order, whatever the array's is. */
static dimension darray_dimension(const heddle_mpi_call *call, int index)
{
    const __typeof__(call->args.Type_create_darray) *args = &call->args.Type_create_darray;
    int64_t size = hd_mpi_integer_at(call, HD_AT(Type_create_darray, gsizes), index);
    int64_t processes = HD_MAX(args->psizes[index], 1), place = args->rank;
    int64_t block = args->dargs[index];
    for (int later = args->ndims - 1; later > index; later--)
        place /= HD_MAX(args->psizes[later], 1);
    if (block == hd_mpi.DISTRIBUTE_DFLT_DARG || args->distribs[index] == hd_mpi.DISTRIBUTE_NONE)
        block = args->distribs[index] == hd_mpi.DISTRIBUTE_CYCLIC
                    ? 1
                    : (size + processes - 1) / processes;
    return (dimension){size, place % processes * block, block, processes * block};
}

static hd_layout *array_part(const heddle_mpi_call *call, int dimensions, int order,
                             dimension (*dimension_at)(const heddle_mpi_call *, int))
{
    hd_layout *layout = NULL;
    for (int i = 0; i < dimensions; i++) {
        int index = order == hd_mpi.ORDER_C ? dimensions - 1 - i : i;
        layout = add_dimension(i ? layout : old_type(call, 0), dimension_at(call, index));
    }
    return layout;
}

hd_layout *hd_layout_construct(const heddle_mpi_call *call)
{
    const heddle_mpi_args *args = &call->args;
    switch (call->description->base) {
    case HEDDLE_MPI_Type_dup:
    case HEDDLE_MPI_Type_create_resized:
        return of_one_piece((hd_layout_piece){0, 1, 0, 1, hd_layout_learn(args->words[0])});
    case HEDDLE_MPI_Type_contiguous:
        return of_one_piece(
            (hd_layout_piece){0, 1, 0, hd_mpi_integer_at(call, 0, 0), old_type(call, 0)});
    case HEDDLE_MPI_Type_vector:
        return strided(call, false);
    case HEDDLE_MPI_Type_hvector:
    case HEDDLE_MPI_Type_create_hvector:
        return strided(call, true);
    case HEDDLE_MPI_Type_indexed:
    case HEDDLE_MPI_Type_create_indexed_block:
        return listed(call, false);
    case HEDDLE_MPI_Type_hindexed:
    case HEDDLE_MPI_Type_create_hindexed:
    case HEDDLE_MPI_Type_create_hindexed_block:
    case HEDDLE_MPI_Type_struct:
    case HEDDLE_MPI_Type_create_struct:
        return listed(call, true);
    case HEDDLE_MPI_Type_create_subarray:
        return array_part(call, args->Type_create_subarray.ndims, args->Type_create_subarray.order,
                          subarray_dimension);
    case HEDDLE_MPI_Type_create_darray:
        return array_part(call, args->Type_create_darray.ndims, args->Type_create_darray.order,
                          darray_dimension);
    default:
        return NULL;
    }
}
