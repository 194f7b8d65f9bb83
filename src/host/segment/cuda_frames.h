/* Makes the frames around a CUDA call read as the source does. */
#pragma once

#include "host/model/paths.h"

/* The path that continues `parent` with a function known by name alone. A kernel's name is
 * demangled, and what nvcc and CUDA's headers put between a call and its caller is left out. */
hd_id hd_cuda_extend_by_name(hd_paths *paths, hd_id parent, const char *name);
