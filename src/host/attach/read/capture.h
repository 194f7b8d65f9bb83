/* The registers and the stack of a thread at one instant, copied so that it can go on at once. */
#pragma once

#include "host/attach/read/machine.h"
#include "host/attach/read/target_python.h"

typedef struct {
    hd_target *target;
    pid_t thread;
    hd_target_python *python; /* or NULL */

    bool taken;
    bool waiting;             /* it was not running */
    bool must_not_stop;       /* a stop would change its system call, or would not come */
    bool is_in_long_transfer; /* it waits in one that a stop could cut short even as it runs */
    bool is_stale; /* the thread has long run on, so only the copy of its stack may be read */
    long call;     /* the system call that it waited in, or negative */
    hd_thread_registers registers;
    uint64_t stack_start;
    size_t stack_size;
    uint8_t *stack;
    hd_python_stack *python_stack; /* or NULL */

    int refusal;              /* the errno that kept it from being stopped, or 0 */
    uint64_t stopped_ns;      /* from when its stop was seen to its release */
    gint64 asked_us, seen_us; /* when it was asked to stop, and when that was seen */
} hd_capture;

void hd_capture_clear(hd_capture *capture);

/* Copies the innermost part of the stack, given the registers. */
void hd_capture_stack(hd_capture *capture);

/* Reads only the Python frames, which is all that a core file needs. */
void hd_capture_python(hd_capture *capture);

/* Captures a thread that waits in the kernel, without touching it. Few registers are known then. */
void hd_capture_waiting(hd_capture *capture);

/* Watches a running thread for a millisecond. One that works through a pipe or a
 * socket falls asleep in its call again and again. Sets `is_in_long_transfer`. */
void hd_capture_watch(hd_capture *capture);

/* Stops each thread (hd_capture *) for as long as the copy takes. If heddle dies meanwhile, the
 * kernel lets them go. No other thread of this process may be waiting for them as its children. */
void hd_capture_by_stopping(GPtrArray *captures);
