#include "core/metrics/list.h"

const hd_metric hd_metric_gpu_idle = {"gpu-idle", "GPU idleness caused", HD_FROM_CUDA,
                                      HD_UNIT_NANOSECONDS, HD_METRIC_EXACT};
