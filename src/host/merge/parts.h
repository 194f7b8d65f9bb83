/* All parts, with their states, as one worker runs them. */
#pragma once

#include "host/merge/part.h"

typedef struct hd_parts hd_parts;

hd_parts *hd_parts_begin(hd_merge *merge);
void hd_parts_end(hd_parts *parts);

/* On the leader, after the last step. */
void hd_parts_finish(hd_merge *merge);

/* Has the image a table for a part that cannot be shared? */
bool hd_parts_need_leader_for(const hd_segment_image *image);

void hd_parts_foresee(hd_parts *parts, const hd_merged_process *process);

void hd_parts_survey(hd_parts *parts, hd_merged_process *process);

/* The leader collects each note at once. A helper appends them to `notes`, for hd_parts_collect. */
void hd_parts_add(hd_parts *parts, hd_merged_process *process, GByteArray *notes);
/* `process` has its image only if hd_parts_need_leader_for that image. */
void hd_parts_collect(hd_parts *parts, hd_merged_process *process, hd_buffer *notes);

/* Called by all members after each pass. */
void hd_parts_pool(hd_parts *parts, hd_workers *workers, hd_pass pass);
