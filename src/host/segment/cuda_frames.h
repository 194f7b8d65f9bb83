/* Makes the frames around a CUDA call read as the source does. */
#pragma once

#include "host/model/paths.h"

/* `path`, less what nvcc and CUDA's headers put between the function `called` and its caller. */
hd_id hd_cuda_without_glue(const hd_paths *paths, hd_id path, const char *called);
