#include "core/metrics/list.h"

const hd_metric hd_metric_launches = {"launches", "kernel launches", HD_FROM_CUDA, HD_UNIT_COUNT,
                                      HD_METRIC_EXACT};
