/* Learns how an innermost loop walks through memory. From each sample's registers it works out the
 * addresses of the next few iterations, along the path that the loop mostly takes. */
#pragma once

#include "host/loops/decode/samples.h"
#include "host/loops/loops.h"

/* `time_ns` is by instruction, and `samples` are all the function's hd_sampled_registers, with each
 * thread's together. `strided` is set to the instruction with the stride, if there is one. */
hd_pattern hd_pattern_of(const hd_flow_graph *graph, guint loop, const uint64_t *time_ns,
                         const GArray *samples, guint *strided);
