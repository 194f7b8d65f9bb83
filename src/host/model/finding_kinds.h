/* The kinds and causes of findings. Their names are an interface: JSON, suppression files and
 * recordings hold them. */
#pragma once

#include "core/format/checks.h"

#include <stdbool.h>

/* Findings are listed in this order. The last is the class "advice", and the others are faults. */
typedef enum {
    HD_GRAVITY_ENDING,
    HD_GRAVITY_MISUSE, /* It may be the reason why somebody interrupted the job. */
    HD_GRAVITY_INTERRUPTION,
    HD_GRAVITY_LEAK,
    HD_GRAVITY_ADVICE,
} hd_gravity;

/* X(id, name, gravity) */
#define HD_FINDING_KINDS(X)                     \
    X(CRASH, "crash", ENDING)                   \
    X(DEADLOCK, "deadlock", ENDING)             \
    X(HANG, "hang", ENDING)                     \
    X(LAUNCH, "launch", MISUSE)                 \
    X(CUDA_ERROR, "cuda-error", MISUSE)         \
    X(HEAP_MISUSE, "heap-misuse", MISUSE)       \
    X(MPI_MISMATCH, "mpi-mismatch", MISUSE)     \
    X(HANDLE_MISUSE, "handle-misuse", MISUSE)   \
    X(MUTEX_MISUSE, "mutex-misuse", MISUSE)     \
    X(LOCK_ORDER, "lock-order", MISUSE)         \
    X(INTERRUPTED, "interrupted", INTERRUPTION) \
    X(LEAK, "leak", LEAK)                       \
    X(HANDLE_LEAK, "handle-leak", LEAK)         \
    X(IMBALANCE, "imbalance", ADVICE)           \
    X(SERIAL, "serial", ADVICE)                 \
    X(CONTENTION, "contention", ADVICE)         \
    X(COMMUNICATION, "communication", ADVICE)   \
    X(PLACEMENT, "placement", ADVICE)           \
    X(SERIALISATION, "serialisation", ADVICE)   \
    X(OVERHEAD, "overhead", ADVICE)             \
    X(SLEEP, "sleep", ADVICE)                   \
    X(SLOWDOWN, "slowdown", ADVICE)             \
    X(PAGING, "paging", ADVICE)                 \
    X(MEMORY, "memory", ADVICE)                 \
    X(IO, "io", ADVICE)                         \
    X(BUILD, "build", ADVICE)                   \
    X(LOOP, "loop", ADVICE)

/* X(id, name), grouped by the kinds that have them. */
#define HD_CAUSES(X)                              \
    /* crash */                                   \
    X(SIGNAL, "signal")                           \
    X(STACK_OVERFLOW, "stack-overflow")           \
    X(OUT_OF_MEMORY, "out-of-memory")             \
    X(KILLED, "killed")                           \
    X(EXCEPTION, "exception")                     \
    X(EARLY_EXIT, "early-exit")                   \
    X(MPI_ABORT, "mpi-abort")                     \
    X(MPI_ERROR, "mpi-error")                     \
    X(EXHAUSTED, "exhausted")                     \
    /* deadlock and hang */                       \
    X(DEAD_PROCESS, "dead-process")               \
    X(OWN_LOCK, "own-lock")                       \
    X(FORK_WITH_THREADS, "fork-with-threads")     \
    X(BLOCKED_ON_FILE, "blocked-on-file")         \
    /* interrupted */                             \
    X(STUCK, "stuck")                             \
    X(ADVANCING, "advancing")                     \
    /* launch */                                  \
    X(WRONG_LAUNCHER, "wrong-launcher")           \
    X(ONLY_SUBMITTED, "only-submitted")           \
    /* contention */                              \
    X(LOCK, "lock")                               \
    X(GIL, "gil")                                 \
    X(FALSE_SHARING, "false-sharing")             \
    /* imbalance and serial */                    \
    X(SLEEP, "sleep")                             \
    /* overhead */                                \
    X(IMPORTS, "imports")                         \
    /* communication */                           \
    X(SMALL_MESSAGES, "small-messages")           \
    X(LARGE_MESSAGES, "large-messages")           \
    /* placement */                               \
    X(SHARED_PROCESSOR, "shared-processor")       \
    X(OVERSUBSCRIBED, "oversubscribed")           \
    X(OTHER_PROCESS, "other-process")             \
    X(QUOTA, "quota")                             \
    X(UNUSED_PROCESSORS, "unused-processors")     \
    /* paging and memory */                       \
    X(REALLOCATION, "reallocation")               \
    X(SWAPPING, "swapping")                       \
    X(GROWTH, "growth")                           \
    /* io */                                      \
    X(SMALL_REQUESTS, "small-requests")           \
    X(METADATA, "metadata")                       \
    X(SYNC, "sync")                               \
    X(ONE_WRITER, "one-writer")                   \
    X(FORMATTING, "formatting")                   \
    X(VOLUME, "volume")                           \
    /* build */                                   \
    X(UNOPTIMISED, "unoptimised")                 \
    X(NARROW_INSTRUCTIONS, "narrow-instructions") \
    X(REFERENCE_BLAS, "reference-blas")           \
    /* loop */                                    \
    X(SCALAR, "scalar")                           \
    X(STRIDED, "strided")                         \
    X(DENORMAL, "denormal")                       \
    X(INTERPRETED, "interpreted")

#define HD_AS_KIND(id, name, gravity) HD_FINDING_##id,
typedef enum {
    HD_FINDING_RELATED, /* An entry that explains a finding has no kind of its own. */
    HD_FINDING_KINDS(HD_AS_KIND) HD_FINDING_KIND_COUNT
} hd_finding_kind;

#define HD_AS_CAUSE(id, name) HD_CAUSE_##id,
typedef enum {
    HD_CAUSE_NONE, /* The kind says all that is known. */
    HD_CAUSES(HD_AS_CAUSE) HD_CAUSE_COUNT
} hd_cause;

/* Each is NULL for the first value of its type. */
const char *hd_finding_kind_name(hd_finding_kind kind);
const char *hd_cause_name(hd_cause cause);

/* Each returns the first value of its type for NULL or an unknown name. */
hd_finding_kind hd_finding_kind_named(const char *name);
hd_cause hd_cause_named(const char *name);

hd_gravity hd_gravity_of(hd_finding_kind kind);

/* The kind of finding that a check's fault becomes. */
hd_finding_kind hd_finding_kind_of_fault(hd_fault_kind fault);

/* The cure that suits every finding with this cause, or else of this kind. NULL if none does. */
const char *hd_usual_cure(hd_finding_kind kind, hd_cause cause);
