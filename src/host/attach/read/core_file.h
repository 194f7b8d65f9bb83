/* The snapshot in a core file. */
#pragma once

#include "host/model/process_snapshot.h"
#include "host/symbols/symbols.h"
#include "host/util/error.h"

/* Appends the snapshot. Its rank is -1 if no launcher gave the process one. If a signal ended the
 * process, the thread that took the signal comes first. */
hd_process_snapshot *hd_core_read(hd_symbols *symbols, hd_paths *paths, const char *path,
                                  bool with_helpers, GPtrArray *snapshots, GError **error);
