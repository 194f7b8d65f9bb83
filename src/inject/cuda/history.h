/* A thread's latest waits and samples, kept to be compared with the device's work, whose records
 * come late and in no order. Signal-safe and lock-free. Times are those of hd_os_now_ns. */
#pragma once

#include "core/format/profile.h"
#include "inject/cuda/sink.h"

typedef struct hd_cuda_history hd_cuda_history;

/* NULL when out of memory. Its size is fixed. */
hd_cuda_history *hd_cuda_history_create(void);

/* Both on the thread itself. */
void hd_cuda_wait_begin(hd_cuda_history *history, uint64_t start_ns);
void hd_cuda_wait_end(hd_cuda_history *history, uint64_t end_ns, hd_cuda_queue queue);

/* With the thread's lock. If the device turns out to have been idle now, `path` is to blame. */
void hd_cuda_sample_add(hd_cuda_history *history, uint64_t now_ns, hd_node_id path,
                        uint64_t weight_ns);

/* Clears the samples that fell during the work of their blame, and returns how long the thread
 * waited for it. Work that overlaps never gets more, in all, than a wait lasted. */
uint64_t hd_cuda_history_meet(hd_cuda_history *history, const hd_cuda_work *work);

/* Charges the samples before `until_ns` that no work has cleared. Later records still can. */
void hd_cuda_history_blame(hd_cuda_history *history, uint64_t until_ns);
