/* What a wrapper does around its call: finds the file and the call path, and adds to their tally.
 * Signal-safe. Nothing here changes errno or is a cancellation point, and a call that never returns
 * leaves nothing in disorder.
 *
 * Timing a call costs more than all the rest. So in a long run of quick, small calls at one path
 * only a few are timed, and the others are given their mean. The samples still find a long stall.
 */
#pragma once

#include "inject/io/call_paths.h"
#include "inject/sample/path.h"

#include <fcntl.h>
#include <sys/types.h>

#ifndef O_TMPFILE /* before glibc 2.19 */
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif

/* The wrapped call that a thread is in. It is stale after a longjmp, so check it with the stack. */
typedef struct {
    uintptr_t frame; /* an address in the wrapper's frame; 0 outside any call */
    uintptr_t site;  /* the wrapper's return address */
    const char *name;
    hd_file_id file;
    uint16_t operation;
} hd_io_place;

/* Of a thread that has made a wrapped call. */
typedef struct {
    volatile hd_io_place place;
    /* All that its wrapped calls moved, as /proc counts it. */
    volatile uint64_t seen_read, seen_written;
    volatile uintptr_t busy; /* the frame of the call that is using the rest, or 0 */
    struct hd_io_scratch *scratch;
    hd_thread *thread;
} hd_io_thread;

extern hd_storage_key hd_io_thread_key;

/* Lies in the wrapper's frame. */
typedef struct {
    hd_io_thread *own; /* NULL if the call is not counted */
    hd_io_place place;
    hd_io_place outer;     /* the call that a signal interrupted, if its frame is not 0 */
    uint64_t cycles;       /* the counter at the start, and then what the call took */
    uint32_t usual_cycles; /* what it is taken to cost if it is not timed; else 0 */
    uintptr_t callee;
} hd_io_call;

#define HD_NO_DESCRIPTOR (-1)

/* Just before the call. `descriptor` is the one that it works on, if any. */
void hd_io_enter(hd_io_call *call, const char *name, hd_io_operation operation, int descriptor,
                 uintptr_t site, uintptr_t callee);

/* One of these follows just after it. Each `result` is negative for a failure. A `name` is NULL if
 * it may not be read. A transfer is a read or a write that the kernel counts for this thread. */
void hd_io_leave(hd_io_call *call, long result);
void hd_io_leave_transfer(hd_io_call *call, ssize_t result);
void hd_io_leave_copy(hd_io_call *call, int source, ssize_t result);
void hd_io_leave_named(hd_io_call *call, int folder, const char *name, long result);
void hd_io_leave_open(hd_io_call *call, int folder, const char *name, int flags, int descriptor);

/* The path of a call that is not counted. `frame` is an address in its wrapper's frame. */
hd_node_id hd_io_path_of(const char *name, uintptr_t frame);

/* Counts a write that libc is about to make. */
void hd_io_count_ahead(int descriptor, size_t size);

/* The program is about to give this name to MPI-IO. Of what MPI opens, only such files count. */
void hd_io_announce(const char *name);

/* For the service. */
bool hd_io_calls_start(void);
void hd_io_forget_thread(hd_thread *self);
void hd_io_shape(hd_sample *sample);
/* How many calls have been counted since the last checkpoint of the process. */
extern _Atomic uint32_t hd_io_late_calls;
extern _Atomic bool hd_io_has_ended;
