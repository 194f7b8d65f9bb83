/* What a process has from its parent. Signal-safe. */
#pragma once

#include <stdint.h>

/* How many threads the fork that made this process did not copy. */
uint32_t hd_lost_threads(void);
