/* Tells CUDA's frames from the program's. Signal-safe. */
#pragma once

#include "inject/cuda/sink.h"
#include "inject/sample/path.h"

/* Is this code in the driver or CUPTI? */
bool hd_cuda_is_driver_code(uintptr_t address);

/* Folds the frames inside a CUDA call into one frame that has the call's name. */
void hd_cuda_fold_call(hd_sample *sample, const hd_cuda_function *function, uintptr_t anchor);

/* For the calling thread. */
bool hd_cuda_driver_is_on_stack(hd_thread *self);
