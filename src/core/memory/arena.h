/* Small private allocations that last as long as the process. Signal-safe and lock-free. */
#pragma once

#include <stddef.h>

/* Zeroed memory on cache lines of its own, or NULL. */
void *hd_arena_allocate(size_t size);
