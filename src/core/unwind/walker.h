/* Walks a stack of this process. Signal-safe: no lock, no malloc, and no read that can fault.
 * A walker serves one walk at a time, and remembers the last one to shorten the next. */
#pragma once

#include "core/os/registers.h"
#include "core/unwind/frames.h"

/* NULL when out of memory. Pages become resident only as deep stacks need them. */
hd_walker *hd_walker_create(void);
void hd_walker_destroy(hd_walker *walker);

/* A walker takes 4 MB of address space. Once all have taken `bytes`, further ones keep only the
 * innermost HD_RATIONED_DEPTH frames. */
void hd_walkers_ration(uint64_t bytes);
#define HD_RATIONED_DEPTH 2048

/* The stack may be another thread's and may change meanwhile: the result is then wrong but safe. */
hd_walk hd_walker_walk(hd_walker *walker, const hd_registers *registers, hd_stack_bounds stack);

/* Only the innermost `limit` frames, for callers that need no whole path. */
hd_walk hd_walker_walk_innermost(hd_walker *walker, const hd_registers *registers,
                                 hd_stack_bounds stack, uint32_t limit);
