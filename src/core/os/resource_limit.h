/* The limits of this process. Signal-safe. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

/* The current value of a limit such as RLIMIT_STACK. */
uint64_t hd_os_limit(int resource);
