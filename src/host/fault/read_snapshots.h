/* Reads snapshots from processes' images, for the merge and for a job that still runs. */
#pragma once

#include "core/format/launch_note.h"
#include "host/model/process_snapshot.h"
#include "host/segment/naming.h"

/* `naming` must be set to `image`. Leaves out the operations, communicators and channels. */
hd_process_snapshot *hd_process_snapshot_read(GPtrArray *snapshots, hd_segment_image *image,
                                              hd_naming *naming, hd_paths *paths);

/* Sets `was_outlived`, by the notes in the run's folder. */
void hd_process_snapshots_read_witnesses(const GPtrArray *snapshots, const char *folder);

/* Every process that a launch has had so far, with its paths added to `job`. HD_ALL_LAUNCHES gives
 * all that are counted. */
GPtrArray *hd_process_snapshots_gather(const char *folder, uint64_t run_id, hd_launch_tag launch,
                                       hd_job *job);
