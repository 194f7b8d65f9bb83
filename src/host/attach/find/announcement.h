/* MPIR_being_debugged, which tells a starter and its MPI processes that a tool is present. */
#pragma once

#include "host/attach/read/variables.h"

typedef struct hd_announcement hd_announcement;

/* Sets the variable in each of these processes of this host that has it and where it is clear.
 * A child process stands by to clear it if heddle is killed. NULL if there was nothing to set. */
hd_announcement *hd_announce(hd_variables *variables, const pid_t *pids, size_t count);

/* Clears what was set. */
void hd_announcement_free(hd_announcement *announcement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_announcement, hd_announcement_free)
