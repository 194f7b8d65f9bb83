/* What has running threads sampled: on Linux clocks that signal each thread, and on macOS the
 * monitor itself. All but the first two functions are for the monitor alone. */
#pragma once

#include "inject/runtime/thread.h"

#include <stdbool.h>

/* At start-up, once the sampler is configured. */
void hd_clocks_configure(void);

/* On a thread that is starting, once its ledger is reset. */
void hd_clocks_begin_thread(hd_thread *self);

void hd_clocks_open(void);

/* Takes up new threads, lets go of ended ones, and follows the falling rate. Returns the time of
 * the process by which it must be called again, or UINT64_MAX. */
uint64_t hd_clocks_update(void);

void hd_clocks_close(void);

/* On Linux, for the monitor: are its descriptors out of the program's reach? */
bool hd_clocks_own_descriptors(void);
