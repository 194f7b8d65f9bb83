#include "core/metrics/list.h"

const hd_metric hd_metric_gpu_wait = {"gpu-wait", "waiting for the GPU", HD_FROM_CUDA,
                                      HD_UNIT_NANOSECONDS, HD_METRIC_EXACT};
