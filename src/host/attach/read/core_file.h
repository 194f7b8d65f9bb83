/* The stacks in a core file. */
#pragma once

#include "host/attach/read/snapshot.h"
#include "host/util/error.h"

typedef struct {
    hd_snapshot *snapshot; /* the thread that took the signal comes first */
    int signal;            /* that ended the process; 0 for a core taken from a living one */
    int32_t rank;          /* -1 if no launcher gave it one */
} hd_core;

/* The caller frees the snapshot. */
bool hd_core_read(hd_symbols *symbols, const char *path, bool with_helpers, hd_core *core,
                  GError **error);
