/* The Python frames of a target's threads. */
#pragma once

#include "core/python/stack.h"
#include "host/attach/read/target.h"

typedef struct hd_target_python hd_target_python;

/* NULL if the target has no Python that heddle can read. For one that it cannot, `problem` is set
 * if it is still NULL. */
hd_target_python *hd_target_python_new(hd_target *target, char **problem);
void hd_target_python_free(hd_target_python *python);

const hd_python *hd_target_python_facts(const hd_target_python *python);

typedef struct {
    char *function, *file;
    uint32_t line;
} hd_python_names;

/* Innermost first. */
typedef struct {
    GArray *frames;          /* hd_python_frame */
    GArray *names;           /* hd_python_names, one for each frame */
    bool is_of_first_thread; /* and so of the thread that was asked for only if that is the first */
} hd_python_stack;

/* For a thread that stands still at `sp`. NULL if it has no Python frames, or half-made ones. */
hd_python_stack *hd_python_stack_read(hd_target_python *python, uint64_t sp);
void hd_python_stack_free(hd_python_stack *stack);
