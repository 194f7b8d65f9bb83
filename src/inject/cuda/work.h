/* Charges kernels and copies to the paths that started them, and settles who waited for whom.
 * Signal-safe, and for any thread. */
#pragma once

#include "core/format/cuda.h"
#include "core/format/profile.h"
#include "inject/cuda/sink.h"

/* For each new segment. */
void hd_cuda_work_reset(void);

/* Never NULL. */
hd_cuda_record *hd_cuda_process_record(void);

/* Sets HD_CUDA_CALL_CHECKED; cheap enough for every call. */
void hd_cuda_note_checked_call(void);

void hd_cuda_add_work(const hd_cuda_work *work);

/* The path of a kernel, by its mangled name, below that of its launch. */
hd_node_id hd_cuda_kernel_path(hd_node_id launch, const char *kernel);

/* Blames the host for the device's idleness up to the latest work seen, or, if all of the work has
 * been delivered, up to now. */
void hd_cuda_blame_idleness(bool has_all_work);
