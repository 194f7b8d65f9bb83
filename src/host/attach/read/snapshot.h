/* The named stacks of the threads of processes on this host, started by heddle or not.
 *
 * A thread that waits in the kernel is read in place. A running one is stopped only while its
 * registers and stack are copied, and goes on even if heddle is killed meanwhile. Threads are read
 * one after another, not at one instant. */
#pragma once

#include "host/model/finding.h"
#include "host/symbols/symbols.h"

#include <sys/types.h>

/* The outermost frame of a stack that could not be followed to its thread's start. */
#define HD_INCOMPLETE_FRAME "[incomplete]"

typedef struct {
    pid_t thread;
    bool helper;           /* heddle's, MPI's or a driver's own thread, and not the program's */
    bool waiting;          /* it was not running */
    hd_named_stack *stack; /* without heddle's frames; NULL for a helper that was not asked for */
} hd_thread_stack;

typedef struct {
    pid_t pid;
    GArray *threads;     /* hd_thread_stack: those that could be read, the main one first */
    char *problem;       /* why some or all is missing, then a line with the cure; else NULL */
    uint64_t stopped_ns; /* the longest that a thread was held after its stop was seen */
} hd_snapshot;

hd_snapshot *hd_snapshot_new(pid_t pid);
void hd_snapshot_free(hd_snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_snapshot, hd_snapshot_free)

/* An hd_snapshot for each of `pids`, in order; the array owns them. Far quicker than one call for
 * each. No other thread of the caller may be in wait() for these processes meanwhile. */
GPtrArray *hd_snapshots_take(hd_symbols *symbols, const pid_t *pids, size_t count,
                             bool with_helpers);
