#include "core/metrics/list.h"

const hd_metric hd_metric_copied = {"copied", "GPU copies", HD_FROM_CUDA, HD_UNIT_BYTES,
                                    HD_METRIC_EXACT};
