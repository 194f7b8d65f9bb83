/* From places in code objects to heddle's frames. Signal-safe.
 * Names and lines are copied at first sight, since the code may be freed at any time after. */
#pragma once

#include "core/base/classifier.h"
#include "core/python/code.h"
#include "inject/runtime/thread.h"

/* Node and text ids do not outlive their segment. */
void hd_python_forget_names(void);

/* `is_call` is for calls that the thread makes itself, which may be many. Before 3.12, which
 * numbers its code objects, only they go by what was found at the same addresses before. */

/* 0 if the code cannot be read. */
hd_frame hd_python_frame_of(hd_python_reader *reader, const hd_python_code *code, bool is_call);

typedef enum {
    HD_PYTHON_OF_USER,
    HD_PYTHON_OF_LIBRARY,
    HD_PYTHON_OF_MPI4PY,
    HD_PYTHON_OF_INTERPRETER,
    HD_PYTHON_OF_IMPORT,
    HD_PYTHON_OF_TORCH_COLLECTIVES,
} hd_python_owner;

hd_python_owner hd_python_owner_of(hd_python_reader *reader, const hd_python_code *code,
                                   bool is_call);

/* Equal for two calls at one place. */
uint64_t hd_python_place_key(hd_python_reader *reader, const hd_python_code *code);

/* The same for the whole Python stack of the calling thread, which must be in a call from the
 * interpreter. It is 0 until a walk has found the thread running Python code. */
uint64_t hd_python_digest(hd_thread *self);
