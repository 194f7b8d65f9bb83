/* Reads from a process's image what it recorded about waiting for other ranks. */
#pragma once

#include "host/blame/rank_blame.h"
#include "host/merge/part.h"

/* False for a process that called no MPI. The result lives no longer than the image. */
bool hd_rank_waits_read(hd_rank_waits *waits, hd_merge *merge, const hd_merged_process *merged,
                        hd_path_roles *roles, hd_activities *activities);

void hd_rank_waits_clear(hd_rank_waits *waits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_rank_waits, hd_rank_waits_clear)

/* Names the paths that hd_rank_waits_read will; see hd_sharing. */
void hd_rank_waits_foresee(hd_merge *merge, const hd_merged_process *merged);
