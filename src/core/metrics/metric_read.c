#include "core/metrics/list.h"

const hd_metric hd_metric_read = {"read", "bytes read", "any run on Linux", HD_UNIT_BYTES,
                                  HD_METRIC_EXACT};
