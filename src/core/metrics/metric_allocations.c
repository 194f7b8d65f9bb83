#include "core/metrics/list.h"

const hd_metric hd_metric_allocations = {"allocations", "allocations", HD_FROM_CHECK_MEM,
                                         HD_UNIT_COUNT, HD_METRIC_EXACT};
