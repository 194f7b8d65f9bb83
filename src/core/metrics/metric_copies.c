#include "core/metrics/list.h"

const hd_metric hd_metric_copies = {"copies", "GPU copies made", HD_FROM_CUDA, HD_UNIT_COUNT,
                                    HD_METRIC_EXACT};
