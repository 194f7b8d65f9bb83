/* Checkpoints: copies of a live segment, in the run's folder (run_folder.h). Signal-safe. */
#pragma once

#include "core/format/segment.h"

#include <stdbool.h>
#include <stddef.h>

/* The periodic slots take turns, so a write that is cut off leaves the other whole. */
typedef enum {
    HD_SLOT_EVEN = 'a',
    HD_SLOT_ODD = 'b',
    HD_SLOT_FINAL = 'y',    /* by the process as it ends */
    HD_SLOT_SALVAGED = 'z', /* by another process, from the live segment */
} hd_checkpoint_slot;

/* Returns 0 or a negative error number; -ENOENT means that the run's folder is not there: it may
 * be merged, removed, moved or out of sight. The segment may be changing meanwhile. */
int hd_checkpoint_write_to(const char *folder, const hd_segment_header *segment,
                           hd_checkpoint_slot slot);

static inline int hd_checkpoint_write(const hd_segment_header *segment, hd_checkpoint_slot slot)
{
    return hd_checkpoint_write_to(segment->parts, segment, slot);
}

/* Is this the start of a segment of this version or an earlier one, with its texts terminated? */
bool hd_segment_header_is_valid(const hd_segment_header *header);

/* Is it also unchanged? The rest of the checkpoint need not be. */
bool hd_checkpoint_header_is_whole(const hd_segment_header *header);

/* Is this file's content a checkpoint with nothing missing or changed? */
bool hd_checkpoint_is_whole(const void *bytes, size_t size);
