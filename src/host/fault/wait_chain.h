/* Follows waits outside MPI from thread to thread and from process to process, to the one that
 * waits for none of them. No chain is a proof. */
#pragma once

#include "host/fault/other_end.h"
#include "host/fault/stall_words.h"

typedef struct {
    const hd_waiter *last;
    hd_cause cause;         /* HD_CAUSE_FORK_WITH_THREADS, HD_CAUSE_BLOCKED_ON_FILE, or none */
    hd_other_end other_end; /* of its file */
} hd_wait_chain;

hd_wait_chain hd_follow_waits(const hd_stall *stall, const hd_waiters *all, const hd_waiter *first);

/* For a chain with a cause: gives the hang that cause, its message and its cure. `lead` starts the
 * message, and names the process. */
void hd_explain_chain(const hd_stall *stall, const hd_waiters *all, const hd_wait_chain *chain,
                      const char *lead, hd_finding *finding);
