/* Chooses the instructions that a recording keeps, to be shown beside the source. */
#pragma once

#include "host/loops/loops.h"
#include "host/merge/part.h"

/* `hot` are the hd_hot_code of the functions in `loops`. */
void hd_list_instructions(hd_merge *merge, const GPtrArray *hot, uint64_t work_ns, hd_loops *loops);
