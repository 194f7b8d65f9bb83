/* Copies of the seccomp filters that the program has installed, by which heddle knows what would
 * come of a system call of its own. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct hd_call_filter hd_call_filter;

/* Copies `count` instructions of BPF from `steps`, which may be a bad address. With no steps, the
 * filter punishes every call. NULL on failure. */
hd_call_filter *hd_call_filter_copy(const void *steps, size_t count);

/* From now on it is taken to bind every thread. */
void hd_call_filter_enact(hd_call_filter *filter);

/* The kernel has not accepted it. */
void hd_call_filter_withdraw(hd_call_filter *filter);

/* Until the second, the calling thread is bound by `latest`, which may be NULL or not yet enacted,
 * and by the filters before that. */
void hd_call_filters_end_at(const hd_call_filter *latest);
void hd_call_filters_bind_again(void);

typedef enum {
    HD_CALL_ALLOWED,
    HD_CALL_FAILS,
    HD_CALL_PUNISHED, /* by a death or a signal, or by showing it to a supervisor */
} hd_call_verdict;

typedef struct {
    long number, arguments[6];
} hd_system_call;

hd_call_verdict hd_call_filters_judge(const hd_system_call *call);
