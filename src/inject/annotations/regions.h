/* Named regions, which appear in logical paths below the function that began them. Signal-safe. */
#pragma once

#include "inject/runtime/thread.h"

/* Both on the thread itself. An end without a beginning is ignored. */
void hd_region_begin(hd_thread *self, const char *name);
void hd_region_end(hd_thread *self);

/* Equal whenever the same regions are open, begun at the same places. */
uint64_t hd_regions_digest(hd_thread *self);
