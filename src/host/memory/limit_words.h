/* How reports speak of limits on memory. */
#pragma once

#include "core/format/memory.h"
#include "host/util/figures.h"

/* "host", "cgroup" or "slurm", for tables and JSON. */
const char *hd_limit_source_name(hd_limit_source source);

/* "the cgroup's limit of 419 MB", "Slurm's limit of 4.29 GB" or "the host's 25.3 GB". */
hd_figure hd_limit_words(hd_memory_limit limit);
