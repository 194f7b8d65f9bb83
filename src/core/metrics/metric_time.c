#include "core/metrics/list.h"

const hd_metric hd_metric_time = {"time", "thread time", "every run", HD_UNIT_NANOSECONDS,
                                  HD_METRIC_SAMPLED};
