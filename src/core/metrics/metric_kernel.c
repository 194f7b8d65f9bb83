#include "core/metrics/list.h"

const hd_metric hd_metric_kernel = {"kernel", "kernel time", "every run on Linux",
                                    HD_UNIT_NANOSECONDS, HD_METRIC_SAMPLED};
