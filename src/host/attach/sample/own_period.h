/* A period of a process that `heddle run` measures: its live segment, less what that held at the
 * start. Nothing is sampled twice. */
#pragma once

#include "core/format/segment.h"
#include "host/attach/read/target.h"

typedef struct hd_own_period hd_own_period;

/* NULL unless the target has a live segment. Only then does it take over the target. */
hd_own_period *hd_own_period_begin(hd_target *target, pid_t pid);
void hd_own_period_free(hd_own_period *period);

/* The segment of the period so far, under the header `identity`; NULL once the process has ended.
 * It is to be freed. */
hd_segment_header *hd_own_period_read(const hd_own_period *period,
                                      const hd_segment_header *identity);
