#include "core/metrics/list.h"

const hd_metric hd_metric_runtime_leaked = {"runtime-leaked", "memory that MPI and runtimes leaked",
                                            HD_FROM_LEAK_SEARCH, HD_UNIT_BYTES, HD_METRIC_EXACT};
