/* Whose a CUDA call is. Libraries try calls that may fail, and keep buffers to the end. */
#pragma once

#include "core/format/profile.h"

typedef enum {
    HD_CUDA_BY_PROGRAM,
    HD_CUDA_BY_LIBRARY, /* one of NVIDIA's, or a runtime that offloads */
    HD_CUDA_BY_HELPER,  /* MPI, or a thread of the driver */
} hd_cuda_author;

/* For the calling thread. `path` ends with CUDA's function. */
hd_cuda_author hd_cuda_author_of(hd_node_id path);
