#include "core/metrics/list.h"

const hd_metric hd_metric_leaked = {"leaked", "leaked memory", HD_FROM_LEAK_SEARCH, HD_UNIT_BYTES,
                                    HD_METRIC_EXACT};
