/* Finds the exception that is ending a script. Signal-safe, given a signal-safe reader.
 * By then no frame refers to it. It is held by the interpreter's own variables on the C stack,
 * which are recognised by the types of what they point to. */
#pragma once

#include "core/base/string_builder.h"
#include "core/python/code.h"

typedef struct {
    uint64_t value; /* 0 if it is not known */
    uint64_t traceback;
} hd_python_exception;

/* While sys.excepthook runs, its three arguments lie in a row among `words`. */
bool hd_python_find_uncaught(hd_python_reader *reader, const uint64_t *words, size_t count,
                             hd_python_exception *found);

/* While the interpreter flushes stdout for a SystemExit. `words` are the stack just above. */
bool hd_python_find_exit(hd_python_reader *reader, uint64_t state, const uint64_t *words,
                         size_t count, hd_python_exception *found);

/* Reads the outermost place of `*traceback`, and moves on to the next. False at the end. */
bool hd_python_next_in_traceback(hd_python_reader *reader, uint64_t *traceback,
                                 hd_python_code *code);

/* Is the object's type, or one of its first bases, called `name`? */
bool hd_python_is_a(hd_python_reader *reader, uint64_t object, const char *name);
void hd_python_append_type(hd_python_reader *reader, uint64_t object, hd_string_builder *text);

/* Its arguments, as far as they are texts and small integers. */
void hd_python_append_message(hd_python_reader *reader, uint64_t exception,
                              hd_string_builder *text);

/* These follow an object's head. */
enum {
    HD_PYTHON_TYPE_NAME = 8,
    HD_PYTHON_TYPE_BASE = 240,
    HD_PYTHON_EXCEPTION_ARGUMENTS = 8,
    HD_PYTHON_EXCEPTION_TRACEBACK = 24, /* from 3.11, like the next; a word less before */
    HD_PYTHON_ERROR_FILE = 72,
    HD_PYTHON_TRACEBACK_FRAME = 8,
    HD_PYTHON_TRACEBACK_OFFSET = 16,
    HD_PYTHON_FRAME_OBJECT_FRAME = 8,
};
