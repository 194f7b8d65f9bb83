/* The CUDA call that each thread is in. Only the outermost counts: the runtime calls the driver. */
#pragma once

#include "inject/cuda/history.h"
#include "inject/runtime/service.h"

typedef struct {
    /* The monitor reads these too. */
    const hd_cuda_function *_Atomic function; /* NULL outside a call */
    _Atomic uintptr_t anchor;
    hd_cuda_history *_Atomic history; /* NULL until its first call with a role */
    _Atomic bool feeds_device;        /* the thread that has this number now has made one */

    uint64_t call_count, entered_ns;
    uint32_t correlation;
    hd_node_id path; /* HD_NODE_ROOT until it is asked for */
    bool is_flushing;
} hd_cuda_caller;

/* For the check. Both are called on the thread itself, within the call. */
typedef struct {
    void (*enter)(hd_cuda_caller *self, const hd_cuda_entry *entry);
    void (*leave)(hd_cuda_caller *self, const hd_cuda_outcome *outcome);
    /* No call will be seen. */
    void (*stop)(void);
} hd_cuda_observer;

extern const hd_cuda_observer *hd_cuda_observed_by;

/* Here, or in a process that this one was forked from. */
bool hd_cuda_has_started(void);

/* NULL if the thread has made no call. Signal-safe. */
hd_cuda_caller *hd_cuda_caller_of(hd_thread *thread);

/* The path of the call that the calling thread is in. It ends with the function's name. */
hd_node_id hd_cuda_call_path(hd_cuda_caller *self);

/* For the service. */

void hd_cuda_calls_start(hd_cuda_flush *flush);
void hd_cuda_calls_stop(void);
bool hd_cuda_enter(const hd_cuda_entry *entry);
void hd_cuda_leave(const hd_cuda_outcome *outcome);
/* False if there is no way to. */
bool hd_cuda_flush_now(bool is_final);

/* These are signal-safe. */
uint32_t hd_cuda_feeder_count(void);
void hd_cuda_shape(hd_sample *sample);
void hd_cuda_thread_end(hd_thread *thread);
