/* What a datatype means: which bytes it covers, with their basic types, and its type signature.
 *
 * tool_layouts.c builds each layout from the arguments of its constructor, so a layout is as small
 * as those were, and looking one up gives MPI no doubtful handle. A tool that needs layouts calls
 * hd_layouts_want() from its start function, and comes before `layouts` in tools.txt.
 * buffers.h says which buffers a call reads and writes. */
#pragma once

#include "inject/check/mpi/datatypes/signature.h"

typedef struct hd_layout hd_layout;

/* `blocks` blocks, `stride` bytes apart, each of `length` elements. */
typedef struct {
    int64_t offset, blocks, stride, length;
    const hd_layout *element;
} hd_layout_piece;

struct hd_layout {
    hd_signature signature; /* its `bytes` is the type's size */
    int64_t extent;
    int64_t first, span; /* the true lower bound and the true extent */
    bool solid;          /* one range of one basic type, from `first` on */
    bool is_opaque;      /* it has an unknown type with gaps, whose bytes are never visited */
    bool predefined;
    _Atomic uint32_t holders;
    size_t piece_count;
    hd_layout_piece pieces[];
};

void hd_layouts_want(void);

/* NULL for a handle that is invalid, freed or of an extension, and while MPI is not running. Safe
 * before a call has checked the handle. The layout lasts until the program frees the type. */
const hd_layout *hd_layout_find(heddle_mpi_handle datatype);

/* Keeps a layout beyond that, as for a live request. Both accept NULL. */
const hd_layout *hd_layout_hold(const hd_layout *layout);
void hd_layout_drop(const hd_layout *layout);

/* Returns false to stop. `offset` is from the buffer's address, and may be negative. */
typedef bool hd_layout_visitor(int64_t offset, int64_t bytes, hd_basic basic, void *context);

/* Visits the bytes of `count` elements in the order of the type map, neighbours of one basic type
 * as one range. False if the visitor stopped it. */
bool hd_layout_visit(const hd_layout *layout, int64_t count, hd_layout_visitor *visit,
                     void *context);

/* The offsets [low, high) within which `count` elements lie; both 0 if they have no bytes. */
typedef struct {
    int64_t low, high;
} hd_layout_bounds;
hd_layout_bounds hd_layout_bounds_of(const hd_layout *layout, int64_t count);

/* Do `count` elements fill their bounds with one basic type? */
static inline bool hd_layout_is_dense(const hd_layout *layout, int64_t count)
{
    return layout->solid && (count <= 1 || layout->extent == layout->signature.bytes);
}

/* Is `data` the start of the signature of this layout, repeated as often as need be? */
bool hd_layout_accepts(const hd_layout *layout, hd_signature data);

/* For tool_layouts.c: make one, fill in its pieces with held elements, then complete it. */
hd_layout *hd_layout_new(size_t piece_count);
void hd_layout_complete(hd_layout *layout);
