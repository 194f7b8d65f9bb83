#include "core/metrics/list.h"

const hd_metric hd_metric_resident = {"resident", "growth of the resident peak",
                                      "a sampled run of this release or a later one", HD_UNIT_BYTES,
                                      HD_METRIC_SAMPLED};
