#include "core/metrics/list.h"

const hd_metric hd_metric_faults = {"faults", "page faults",
                                    "a sampled run of this release or a later one", HD_UNIT_COUNT,
                                    HD_METRIC_SAMPLED};
