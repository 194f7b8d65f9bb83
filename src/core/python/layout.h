/* Where a build of CPython keeps what heddle reads. Signal-safe, given signal-safe callbacks.
 * All of this folder reads through one callback, so it serves a signal handler, the monitor,
 * another process and a core file alike. It never calls the interpreter. */
#pragma once

#include "core/os/peek.h"

#define HD_PYTHON_OLDEST 9
#define HD_PYTHON_NEWEST 15
/* Every field that is read of a frame, a code object or a text lies within this. */
#define HD_PYTHON_HEAD_BYTES 176

/* Offsets in 64-bit builds. tests/python/programs/layout.c holds them against the real headers. */
typedef struct {
    uint32_t minor; /* of the version */
    uint32_t is_free_threaded;
    uint32_t first_interpreter, next_interpreter, first_thread;
    uint32_t next_thread, thread_id;
    uint32_t thread_frame;     /* the innermost frame, or in 3.11 and 3.12 the innermost C frame */
    uint32_t thread_exception; /* from 3.12 */
    uint32_t c_frame_current, c_frame_caller;
    uint32_t frame_caller, frame_code, frame_instruction, frame_owner;
    uint32_t frame_copy, code_copies; /* where threads have their own bytecode; else 0 */
    uint32_t code_file, code_name, code_first_line, code_lines, code_bytecode;
    uint32_t object_size, object_type, tuple_items;
    uint32_t text_length, text_state, text_ascii;
} hd_python_layout;

typedef struct {
    hd_python_layout at;
    hd_address_range code;               /* the module that holds the interpreter */
    hd_address_range runtime, evaluator; /* _PyRuntime and _PyEval_EvalFrameDefault */
    uint64_t code_type, text_type, traceback_type;
    uint64_t exit_variable; /* PyExc_SystemExit */
} hd_python;

typedef struct hd_python_reader hd_python_reader;
struct hd_python_reader {
    const hd_python *python;
    /* False unless all of it could be read. Any address may be asked for. */
    bool (*read)(hd_python_reader *reader, uint64_t address, void *copy, size_t size);
};

/* 0 if it cannot be read. */
static inline uint64_t hd_python_word(hd_python_reader *reader, uint64_t object, uint32_t offset)
{
    uint64_t word;
    return object && reader->read(reader, object + offset, &word, sizeof word) ? word : 0;
}

static inline uint64_t hd_python_type_of(hd_python_reader *reader, uint64_t object)
{
    return object % sizeof object ? 0
                                  : hd_python_word(reader, object, reader->python->at.object_type);
}

static inline bool hd_python_has_c_frames(const hd_python_layout *at)
{
    return at->minor == 11 || at->minor == 12;
}

/* The bytes of an exported symbol, or an empty range at 0. */
typedef hd_address_range hd_python_lookup(const char *name, void *context);

typedef enum {
    HD_PYTHON_READABLE,
    HD_PYTHON_UNKNOWN_VERSION,
    HD_PYTHON_DEBUG_BUILD
} hd_python_support;

/* A notice is the module's name, "is", these words, and then HD_PYTHON_UNREADABLE. */
static inline const char *hd_python_support_words(hd_python_support support)
{
    return support == HD_PYTHON_DEBUG_BUILD ? "a debug build of Python"
                                            : "a version of Python that heddle does not know";
}
#define HD_PYTHON_UNREADABLE                                                                      \
    ", so its stacks have no Python functions.\nFor those, use an ordinary build of CPython 3.9 " \
    "to 3.15."

/* The module that exports this is a CPython. */
#define HD_PYTHON_SYMBOL "Py_GetVersion"

/* Fills all of `python` but its `code`. The reader's own `python` is not used. */
hd_python_support hd_python_describe(hd_python_reader *reader, hd_python_lookup *lookup,
                                     void *context, hd_python *python);

/* The GIL's last holder and its flag lie this far before the condition that threads wait on. */
#define HD_GIL_HOLDER_BEFORE 24
#define HD_GIL_LOCKED_BEFORE 16
