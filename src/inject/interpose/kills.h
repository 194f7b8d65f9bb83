/* Keeps the evidence that tells a process that died of itself from those that were cleared away.
 * Signal-safe. */
#pragma once

#include <stdint.h>

/* Before any process of the job sends a signal, measured or not. */
void hd_before_kill(int target, int signal);

/* For a launcher or its daemon, which is not measured. `live_folder` must last. */
void hd_kills_watch_launcher(const char *live_folder, const char *folder, uint64_t run_id);
