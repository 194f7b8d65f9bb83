/* Judges the results of failed calls, and words the faults. On the thread that made the call. */
#pragma once

#include "core/format/profile.h"
#include "inject/cuda/sink.h"

typedef struct {
    const char *function;
    int result;
    const char *name, *meaning; /* of the result, or NULL */
    const char *advice;         /* NULL for the usual one */
    hd_node_id path;
    hd_node_id kernel; /* the path of one that this call launched and waited for, or the root */
} hd_cuda_failure;

/* False for a result that answers a question, or that only repeats one already reported. */
bool hd_cuda_is_fault(const char *function, int result);

/* Records a fault, unless the call's author only tried it. */
void hd_cuda_report(const hd_cuda_failure *failure);

/* Does the driver wait for each kernel that it launches? */
extern bool hd_cuda_launches_wait;

bool hd_cuda_kernel_has_faulted(void);

/* The device is reset, which ends a kernel's fault. */
void hd_cuda_forget_kernel_fault(void);
