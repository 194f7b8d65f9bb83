/* For the parts that find faults which no one process can see. They come before `checks` in
 * parts.txt, so that suppressions apply to the findings that they append to the job's. */
#pragma once

#include "host/merge/part.h"

/* The path of a fault: it ends in the program's frame or the call that it made, never in a marker.
 */
hd_id hd_merge_fault_path(hd_merge *merge, hd_node_id node);

/* A finding, or a related entry, at such a path. `ranks` and `message` may be NULL. */
hd_finding *hd_merge_finding_at(const hd_merge *merge, hd_id path, hd_finding_kind kind,
                                const hd_rank_set *ranks, const char *message);

/* The debug data for a frame of the process being added, or NULL. */
struct Dwarf *hd_merge_frame_dwarf(hd_merge *merge, hd_frame frame);
