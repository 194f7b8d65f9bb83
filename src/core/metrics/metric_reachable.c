#include "core/metrics/list.h"

const hd_metric hd_metric_reachable = {"reachable", "memory still reachable at exit",
                                       HD_FROM_LEAK_SEARCH, HD_UNIT_BYTES, HD_METRIC_EXACT};
