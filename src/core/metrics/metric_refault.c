#include "core/metrics/list.h"

const hd_metric hd_metric_refault = {"refault", "time in repeated page faults",
                                     "a program that gives memory back and touches it again",
                                     HD_UNIT_NANOSECONDS, HD_METRIC_SAMPLED};
