/* Where the search for leaks starts: all writable memory, less what is known to hold only stale
 * pointers. So a pointer kept in the program's own mappings is seen, as one in a variable is. */
#pragma once

#include "core/os/peek.h"
#include "inject/runtime/thread.h"

/* At start-up. */
void hd_roots_prepare(void);

/* Its stack stays mapped for a later thread. */
void hd_roots_thread_ends(const hd_thread *thread);

/* With the blocks frozen. False if the memory cannot be listed. `caller` is a place on the calling
 * thread's stack, above the search's own frames and below its saved registers. */
bool hd_roots_each(uintptr_t caller, void (*visit)(hd_address_range range));

/* Some of the process is in swap, so a page that is not in memory may still hold something. */
extern bool hd_roots_saw_swap;

/* May a thread's registers, which cannot be read, hold pointers of the program's? */
bool hd_roots_thread_is_opaque(uint32_t number);
