/* From the hot code to what a recording keeps of it. */
#pragma once

#include "host/loops/loops.h"
#include "host/loops/merge/addresses.h"

/* Adds sites to the job's paths. The addresses must be sorted. */
hd_loops *hd_judge_loops(hd_merge *merge, const hd_addresses *addresses);
