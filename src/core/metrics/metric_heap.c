#include "core/metrics/list.h"

const hd_metric hd_metric_heap = {"heap", "peak heap", HD_FROM_CHECK_MEM, HD_UNIT_BYTES,
                                  HD_METRIC_EXACT};
