/* The kinds of frames, and how a segment packs a frame into one word. For both sides.
 * Segments and recordings hold these numbers, so each list may only grow at its end. */
#pragma once

#include <stdint.h>

/* Each comment says what the offset of such a frame holds in a segment. */
typedef enum {
    HD_FRAME_NATIVE,      /* an address, as the frame's module numbers it */
    HD_FRAME_UNNAMED,     /* nothing: the host gives this kind to native code without a symbol */
    HD_FRAME_REGION,      /* a name, and the place where the program began it through heddle.h */
    HD_FRAME_MARKER,      /* an hd_marker */
    HD_FRAME_MPI,         /* a heddle_mpi_function */
    HD_FRAME_PYTHON,      /* a name, and the place of its source line */
    HD_FRAME_GPU_CALL,    /* the name of a function of CUDA */
    HD_FRAME_GPU_KERNEL,  /* the kernel's symbol */
    HD_FRAME_THREAD_CALL, /* the name of a lock or a wait of the C library */
    HD_FRAME_AGENT,       /* the name that an agent gave to a runtime's frames */
    HD_FRAME_FILE_CALL,   /* the name of a function of the C library that worked on a file */
    HD_FRAME_KINDS,
} hd_frame_kind;

/* heddle's own words, which show in brackets. blame.h explains those about threads. */
typedef enum {
    HD_MARKER_NONE,
    HD_MARKER_INCOMPLETE, /* the unwinder did not reach the first frame */
    HD_MARKER_UNRESOLVED,
    HD_MARKER_LOCK_HELD,
    HD_MARKER_LOCK_WAIT,
    HD_MARKER_IDLE,
    HD_MARKER_OVERHEAD,
    HD_MARKER_OWN,
    HD_MARKER_UNSAMPLED,
    HD_MARKER_KERNEL,
    HD_MARKER_OTHER, /* all that did not fit into the tree */
    HD_MARKER_NO_MODULE,
    HD_MARKER_NO_PATH, /* of heap blocks, and of bytes that no wrapper saw */
    HD_MARKER_UNKNOWN_LAUNCH,
    HD_MARKER_COPY_TO_DEVICE,
    HD_MARKER_COPY_TO_HOST,
    HD_MARKER_COPY_ON_DEVICE,
    HD_MARKER_COPY_ON_HOST,
    HD_MARKER_COPY_TO_PEER,
    HD_MARKER_FILL,
    HD_MARKER_IMPORT,
    HD_MARKER_INTERPRETER, /* Python's, while it runs no Python function */
    HD_MARKER_GIL_HELD,
    HD_MARKERS,
} hd_marker;

/* A frame is a module id and an offset. A native frame's address lies inside the instruction meant,
 * so for a caller it is the return address less one. Any other frame has the module id
 * HD_MODULE_LIMIT plus its kind. */
typedef uint64_t hd_frame;
#define HD_FRAME_OFFSET_BITS 48
enum {
    HD_MODULE_NONE = 0, /* code of no module; the offset is the address */
    HD_MODULE_LIMIT = 0xff00,
};

static inline hd_frame hd_frame_make(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << HD_FRAME_OFFSET_BITS |
           (offset & ((1ULL << HD_FRAME_OFFSET_BITS) - 1));
}

static inline uint32_t hd_frame_module(hd_frame frame)
{
    return (uint32_t)(frame >> HD_FRAME_OFFSET_BITS);
}

static inline uint64_t hd_frame_offset(hd_frame frame)
{
    return frame & ((1ULL << HD_FRAME_OFFSET_BITS) - 1);
}

static inline hd_frame_kind hd_kind_of_frame(hd_frame frame)
{
    uint32_t kind = hd_frame_module(frame) - HD_MODULE_LIMIT;
    return kind < HD_FRAME_KINDS ? (hd_frame_kind)kind : HD_FRAME_NATIVE;
}

/* `name` is a text id, or the number of a marker or an MPI function. `place` is 0, or the id of a
 * child of the tree's root. That child's frame is the address where a region began, or else a
 * source line: its kind is HD_FRAME_NATIVE, its name is the file, and its place is the line. */
#define HD_FRAME_NAME_BITS 24
static inline hd_frame hd_frame_of_kind(hd_frame_kind kind, uint32_t name, uint32_t place)
{
    return hd_frame_make(HD_MODULE_LIMIT + kind, (uint64_t)place << HD_FRAME_NAME_BITS | name);
}

static inline uint32_t hd_frame_name(hd_frame frame)
{
    return frame & ((1U << HD_FRAME_NAME_BITS) - 1);
}

static inline uint32_t hd_frame_place(hd_frame frame)
{
    return (uint32_t)(hd_frame_offset(frame) >> HD_FRAME_NAME_BITS);
}

static inline hd_frame hd_marker_frame(hd_marker marker)
{
    return hd_frame_of_kind(HD_FRAME_MARKER, marker, 0);
}
