/* What a function's instructions show by themselves. */
#pragma once

#include "host/loops/decode/flow.h"
#include "host/loops/loops.h"

/* `processor_bits` is the width of scalable vectors, or 0 if it is not known. */
hd_mix hd_mix_of(const hd_flow_graph *graph, guint loop, uint32_t processor_bits);

/* `producer` is from the debug data, or NULL. */
hd_build hd_build_of(const hd_flow_graph *graph, const char *producer);
