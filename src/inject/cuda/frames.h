/* Tells CUDA's frames from the program's. Signal-safe. */
#pragma once

#include "inject/sample/path.h"

/* Is this code in the driver or CUPTI? */
bool hd_cuda_is_driver_code(uintptr_t address);

/* Folds the frames inside a CUDA call into one frame that has the call's name. */
void hd_cuda_shape(hd_sample *sample);

/* These two are about the calling thread. */
bool hd_cuda_driver_is_on_stack(hd_thread *self);
hd_node_id hd_cuda_path_here(bool *is_in_mpi);
