/* Why CUDA would fail on this machine, in plain words. */
#pragma once

#include "host/cuda/cuda_driver.h"
#include "host/cuda/cuda_program.h"

/* The cause and the cure, to be freed, or NULL if none is known. `program` may be NULL. */
char *hd_cuda_obstacle(const hd_cuda_driver *driver, const hd_cuda_program *program);
