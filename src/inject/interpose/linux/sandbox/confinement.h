/* What heddle does when the program is about to filter its own system calls. It never changes the
 * filter. It leaves out each call of its own that would be punished, and if it cannot work without
 * those, it stops measuring the process. */
#pragma once

#include "core/os/linux/call_filter.h"

/* Takes what hd_call_filter_copy does, and returns the same. */
hd_call_filter *hd_confinement_begin(const void *steps, size_t count);
