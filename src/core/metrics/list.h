/* The metrics that heddle knows by name. A file metric_<name>.c in this folder defines
 * `const hd_metric hd_metric_<name>`, and has a line in metrics.txt. */
#pragma once

#include "core/format/metric.h"

#define HD_ENTRY(name) extern const hd_metric name;
#include "registry/metric.inc"
#undef HD_ENTRY

#define HD_FROM_CHECK_MEM "`heddle run --check mem`"
#define HD_FROM_LEAK_SEARCH HD_FROM_CHECK_MEM ", if the program exits with some"
#define HD_FROM_CUDA "a program that uses CUDA"
