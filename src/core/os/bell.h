/* A word on which one thread sleeps until another rings. On Linux that may be a thread of any
 * process that maps the word. Signal-safe. */
#pragma once

#include <stdint.h>

/* Waits while `*bell` is 0, at most for `timeout_ns`. The sleeper sets it back to 0. */
void hd_bell_await(_Atomic uint32_t *bell, uint64_t timeout_ns);
void hd_bell_ring(_Atomic uint32_t *bell);
