#include "core/metrics/list.h"

const hd_metric hd_metric_allocated = {"allocated", "allocated memory", HD_FROM_CHECK_MEM,
                                       HD_UNIT_BYTES, HD_METRIC_EXACT};
