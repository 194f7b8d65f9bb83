/* Knows CUDA's functions by their names, so that it needs no toolkit and fits any version. */
#pragma once

#include "inject/cuda/sink.h"

/* `symbol` is a library's or CUPTI's name, such as "__cudaLaunchKernel_ptsz_v13000". */
hd_cuda_function hd_cuda_describe(const char *symbol);
