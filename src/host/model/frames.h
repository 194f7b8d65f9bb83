/* Frames by name, which mean the same in a recording and for a live job. */
#pragma once

#include "core/format/frames.h"

#include <glib.h>
#include <stdbool.h>

/* "[idle]" for HD_MARKER_IDLE, and "" for a number that is no marker. */
const char *hd_marker_name(hd_marker marker);

/* The reverse. HD_MARKER_NONE for a frame of another kind, or with another name. */
hd_marker hd_marker_of(hd_frame_kind kind, const char *name);

/* The kind of native code that has this symbol: HD_FRAME_MPI for MPI's functions and their PMPI
 * twins, which a stack shows where heddle has not folded the call. Else HD_FRAME_NATIVE. */
hd_frame_kind hd_kind_of_symbol(const char *symbol);

/* The standard's name for a frame of HD_FRAME_MPI. */
static inline const char *hd_mpi_standard_name(const char *name)
{
    return name + (*name == 'P');
}

typedef struct {
    hd_frame_kind kind;
    hd_marker marker; /* HD_MARKER_NONE for the other kinds */
    char *function;
    char *file;    /* NULL when unknown */
    uint32_t line; /* 0 when unknown */
} hd_named_frame;

/* hd_named_frame, innermost first. It owns the names. Free with g_array_unref. */
typedef GArray hd_named_stack;

hd_named_stack *hd_named_stack_new(void);
void hd_named_stack_add(hd_named_stack *stack, hd_frame_kind kind, const char *function,
                        const char *file, uint32_t line);

/* The same for native code, whose kind follows from its symbol. */
void hd_named_stack_append(hd_named_stack *stack, const char *symbol, const char *file,
                           uint32_t line);

bool hd_named_stacks_are_equal(const hd_named_stack *one, const hd_named_stack *other);
