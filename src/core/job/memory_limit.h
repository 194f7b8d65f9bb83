/* The limit on a process's memory, and whether the kernel has killed for it. Signal-safe. Each
 * function that reads a control group opens a descriptor for a moment. */
#pragma once

#include "core/format/memory.h"

/* What Slurm gave the job on this host, from its variables. 0 outside Slurm, or for no limit. */
uint64_t hd_slurm_memory_bytes(const char *(*variable)(const char *name));

/* `root` is as for hd_cgroup_find. */
void hd_memory_limit_find(const char *root, uint64_t host_bytes, uint64_t slurm_bytes,
                          hd_memory_limit_record *record);

/* The kills for lack of memory that the group has counted. False if it has no such count. */
bool hd_count_memory_kills(const hd_cgroup *counter, uint64_t *kills);

/* For the segment of a dead process. If its group has counted a kill since the process last looked,
 * this gives the offset of `has_new_kills` in the segment. Otherwise 0. */
uint64_t hd_offset_of_new_kills(const hd_segment_header *segment);
