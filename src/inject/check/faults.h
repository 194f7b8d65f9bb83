/* Which checks are on, and how one records a fault. Signal-safe, lock-free, and for any thread.
 * A check only gathers facts: the merge names the paths, and joins the equal faults of all ranks.
 */
#pragma once

#include "core/format/checks.h"
#include "inject/sample/path.h"

#include <stdarg.h>
#include <stdbool.h>

/* 0 in a process that is not measured. Set before the `process_start` of other services. */
extern _Atomic unsigned hd_checks;

static inline bool hd_check_on(hd_check check)
{
    return atomic_load_explicit(&hd_checks, memory_order_relaxed) & check;
}

/* For a check that cannot run here. Say why with HD_NOTICE. */
void hd_check_turn_off(hd_check check);

typedef struct {
    const char *message; /* such as "freed here"; NULL in an unused entry */
    hd_node_id path;     /* HD_NODE_ROOT for no stack */
    bool is_elsewhere;   /* it speaks of `rank`, not of this process */
    int32_t rank;
    /* In the first entry, if that rank reports the fault too: see HD_KIND_FAULT_EVENT. */
    uint64_t event;
} hd_related;

#define HD_UNRELATED ((hd_related){0})

/* Faults with the same rule, path and related paths are one, which keeps its first messages. */
typedef struct {
    hd_fault_kind kind;
    const char *rule;    /* a lasting name for scripts, such as "double-free" */
    hd_node_id path;     /* the culprit's, as from hd_path_here */
    uint64_t count;      /* 0 means 1 */
    const char *counted; /* "block" adds "(3 blocks)" to the message; NULL adds "(3 times)" */
    uint64_t bytes;      /* summed, and added to the message unless 0 */
    bool is_lone_leak;   /* see hd_fault_record */
    hd_related related[HD_FAULT_RELATED_MAX];
} hd_fault;

/* The message is a sentence, and further lines may give the cure. See hd_append_format. */
void hd_fault_add(const hd_fault *fault, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void hd_fault_add_list(const hd_fault *fault, const char *format, va_list values)
    __attribute__((format(printf, 2, 0)));

/* For each new segment. */
void hd_faults_start(unsigned checks, bool forked);
