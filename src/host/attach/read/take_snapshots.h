/* Snapshots of processes on this host, started by heddle or not.
 *
 * A thread that waits in the kernel is read in place. A running one is stopped only while its
 * registers and stack are copied, and goes on even if heddle is killed meanwhile. Threads are read
 * one after another, not at one instant. */
#pragma once

#include "host/model/process_snapshot.h"
#include "host/symbols/symbols.h"

/* Fills empty snapshots that have their process ids. That is far quicker than one call for each.
 * Helpers are heddle's, MPI's and drivers' own threads. No other thread of the caller may be in
 * wait() for these processes meanwhile. */
void hd_take_snapshots(hd_symbols *symbols, hd_paths *paths, bool with_helpers,
                       const GPtrArray *snapshots);
