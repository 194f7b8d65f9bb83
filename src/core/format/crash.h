/* The segment's tables that say where a process's threads were, and how it died. */
#pragma once

#include "core/format/profile.h"

#include <pthread.h>

/* One record of the process, rewritten by each snapshot. */
#define HD_KIND_EXIT_RECORD HD_KIND('F', 'A', 'T', 'E')

typedef enum {
    HD_CRASH_NONE,
    HD_CRASH_SIGNAL,
    HD_CRASH_MPI_ABORT,
    HD_CRASH_EXIT, /* between MPI_Init and MPI_Finalize */
    HD_CRASH_SCRIPT_EXCEPTION,
    HD_CRASH_SCRIPT_EXIT,
} hd_crash_kind;

typedef enum {
    HD_MPI_UNUSED,
    HD_MPI_STARTED,
    HD_MPI_FINALIZING
} hd_mpi_phase;

typedef struct {
    uint64_t epoch_ns;
    uint64_t address;
    uint32_t kind;
    int32_t signal, code;  /* si_code, or the argument of MPI_Abort */
    int32_t sender;        /* the process that sent the signal, or 0 */
    uint32_t overflowed;   /* the address lies at the end of the stack */
    uint32_t follows_call; /* it had heard of another death */
    uint32_t thread;       /* HD_OWNER_PROCESS for one that is not measured */
    hd_text_id message;    /* libc's, as it aborted */
    hd_text_id exception;  /* the mangled type of the current C++ exception */
} hd_crash;

typedef struct {
    hd_crash crash;
    uint64_t snapshot_epoch_ns; /* 0 before the first */
    uint64_t answered;          /* the token of the latest snapshot request that it answered */
    uint32_t mpi_phase;
    uint32_t concurrent; /* several threads may be in MPI at once */
    uint32_t uncounted;  /* the channels of waits.h lack some messages */
    uint32_t steady;     /* every thread waits as it did at the snapshot before */
    uint64_t progress;
    pthread_mutex_t lifeline; /* see core/os/exiting.h */
} hd_exit_record;

/* A logical stack: the path `root`, then the frames, outermost first. One record for each thread
 * at its latest snapshot, and one of the process for its crash. */
#define HD_KIND_STACK HD_KIND('S', 'T', 'A', 'K')
#define HD_STACK_OUTER_FRAMES 32
#define HD_STACK_FRAMES 128
typedef struct {
    hd_node_id root;
    uint32_t depth;
    uint32_t omitted; /* after the outer frames */
    uint32_t fresh;   /* taken for the latest snapshot */
    hd_frame frames[HD_STACK_FRAMES];
} hd_stack_record;

/* One record of the process: the exception that ended its Python script. The process lives on to
 * run its handlers, so only the host can tell whether this was a crash. */
#define HD_KIND_SCRIPT_END HD_KIND('P', 'Y', 'N', 'D')
typedef struct {
    uint64_t epoch_ns;
    uint32_t kind; /* HD_CRASH_SCRIPT_EXCEPTION or HD_CRASH_SCRIPT_EXIT, once the rest is written */
    hd_text_id exception, message;
    hd_stack_record stack; /* the traceback */
} hd_script_end_record;

/* One record for each thread: a ring of its latest MPI calls that communicate. */
#define HD_KIND_RECENT HD_KIND('R', 'C', 'N', 'T')
#define HD_RECENT_CALLS 8
typedef struct {
    uint64_t site; /* the return address */
    int32_t peer;  /* the destination, source or root, as the call names it */
    int32_t tag;
    uint32_t function;
    uint32_t repeats; /* 0 in an unused entry */
    hd_frame frame;   /* of the site; a snapshot fills it */
} hd_recent_call;

typedef struct {
    uint32_t latest; /* modulo HD_RECENT_CALLS */
    hd_recent_call calls[HD_RECENT_CALLS];
} hd_recent_record;
