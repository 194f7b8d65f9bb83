/* The CPython in this process, and safe ways to read it. Signal-safe.
 * heddle takes no GIL, makes no object and calls no function of the interpreter. */
#pragma once

#include "core/python/stack.h"
#include "inject/runtime/thread.h"

/* NULL while there is none that heddle can read. Set once. */
extern const hd_python *_Atomic hd_own_python __attribute__((visibility("hidden")));

/* Looks at the modules that are new since the last call, and returns hd_own_python. */
const hd_python *hd_python_find(void);

/* Is the program `python` itself, and not one that embeds it? */
bool hd_python_runs_script(void);

static inline bool hd_python_owns_code(uintptr_t address)
{
    const hd_python *python = atomic_load_explicit(&hd_own_python, memory_order_acquire);
    return python && hd_python_owns(python, address);
}

/* The GIL's conditions are the only ones in the interpreter's own state. */
static inline bool hd_python_is_gil(const void *condition)
{
    const hd_python *python = atomic_load_explicit(&hd_own_python, memory_order_acquire);
    return python && hd_address_range_holds(python->runtime, (uintptr_t)condition, 1);
}

/* The condition on which threads wait to take the GIL, once one has. */
extern const void *_Atomic hd_gil_condition;

bool hd_python_holds_gil(hd_thread *thread);

typedef enum {
    /* The calling thread, in a call from the interpreter. Its frames are then whole and in use, so
     * a page that was readable once is not checked again. */
    HD_PYTHON_CALLING,
    /* The calling thread, at any instruction. A pointer may be stale, so each page is checked. */
    HD_PYTHON_INTERRUPTED,
    /* Memory that another thread may unmap meanwhile, which the kernel therefore copies. */
    HD_PYTHON_CHANGING
} hd_python_access;

#define HD_PYTHON_PAGES 64

typedef struct {
    hd_python_reader reader;
    uintptr_t *pages; /* that are known to be readable, by their number modulo `page_count` */
    uint32_t page_count;
    int file; /* of the process's memory, or negative */
    uintptr_t own_pages[HD_PYTHON_PAGES];
} hd_python_look;

/* Needs hd_own_python. The reader serves until the look is ended. */
hd_python_reader *hd_python_look_begin(hd_python_look *look, hd_thread *thread,
                                       hd_python_access access);
void hd_python_look_end(hd_python_look *look);

/* A thread has a state in each interpreter that it has entered. */
#define HD_PYTHON_STATES_MAX 4

/* Finds those in which the thread runs Python code, innermost first, and returns how many. */
uint32_t hd_python_states_of(hd_python_reader *reader, hd_thread *thread,
                             uint64_t states[HD_PYTHON_STATES_MAX]);

/* The state that was last found for the thread, if it is still the thread's; else 0. */
uint64_t hd_python_known_state(hd_python_reader *reader, hd_thread *thread);

/* For a thread that starts, which may get the id of one whose state has been freed. */
void hd_python_forget_state(hd_thread *thread);

/* A state of the thread, whether or not it runs code; else 0. */
uint64_t hd_python_any_state(hd_python_reader *reader, hd_thread *thread);
