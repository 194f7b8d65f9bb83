/* For parts, of an order below 50, that find faults which no one process can see. They append an
 * hd_finding with its `rule`, `count` and `path` to the job's, and suppressions apply to it too. */
#pragma once

#include "host/merge/part.h"

/* The path of a fault: it ends in the program's frame or the call that it made, never in a marker.
 */
hd_id hd_merge_fault_path(hd_merge *merge, hd_node_id node);

/* The debug data for a frame of the process being added, or NULL. */
struct Dwarf *hd_merge_frame_dwarf(hd_merge *merge, hd_frame frame);
