/* A process of a run, and the checkpoints that it has left. */
#pragma once

#include "core/format/launch_note.h"
#include "core/job/checkpoint.h"
#include "host/segment/image.h"

#define HD_RANKS_MAX (1 << 24)

typedef struct {
    char *path;             /* NULL for a copy */
    hd_segment_image *copy; /* of a live segment that could not be saved as a checkpoint */
    uint64_t alive_ns;
    uint64_t proven; /* see hd_segment_image_read; only for a slot that is never written again */
    hd_checkpoint_slot slot;
} hd_index_source;

typedef struct {
    /* From the header of its newest source. */
    int32_t rank, ranks, pid, parent_pid, ending_signal;
    /* Spawned processes follow all others: this has been added to their `rank` and `ranks`. */
    int32_t first_rank;
    hd_launch_tag spawned; /* as in the header */
    uint32_t step;         /* from 1; 0 for a process with no rank */
    hd_ending ending;
    char *host, *program;
    uint64_t world, start_epoch_ns, alive_ns, bytes;
    bool is_living;  /* on this host */
    GArray *sources; /* hd_index_source, newest first */
} hd_index_entry;

static inline hd_launch_tag hd_checkpoint_index_launch_of(const hd_index_entry *entry)
{
    return entry->spawned ? entry->spawned : hd_launch_tag_of_id(entry->world);
}
