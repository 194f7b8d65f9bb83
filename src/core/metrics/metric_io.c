#include "core/metrics/list.h"

const hd_metric hd_metric_io = {"io", "I/O time", "any run on Linux", HD_UNIT_NANOSECONDS,
                                HD_METRIC_SAMPLED};
