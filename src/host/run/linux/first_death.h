/* Sees which of this host's ranks dies first without a word. A launcher may kill the others within
 * milliseconds, sooner than their own clocks could tell apart. */
#pragma once

#include "core/job/snapshot_request.h"

/* Starts watching the run's processes that are new. Cheap when called often. */
void hd_first_death_watch(uint64_t run_id);

/* False if none has died so, or several had before one was seen. */
bool hd_first_death(hd_held *process);
