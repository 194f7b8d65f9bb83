/* A copy of one process's segment, and its tables. Nothing in it is trusted. */
#pragma once

#include "core/format/mpi_records.h"

#include <glib.h>
#include <stdbool.h>

typedef struct hd_segment_image hd_segment_image;

/* NULL unless the file is a whole checkpoint; `error` is set only if it could not be read. One that
 * has the checksum `proven`, which an earlier reading found right, is not summed again; 0 is for
 * none. */
hd_segment_image *hd_segment_image_read(const char *path, uint64_t proven, GError **error);

/* Of a segment in memory, as it is now: the whole, or the blocks in its first `size` bytes. */
hd_segment_image *hd_segment_image_copy(const hd_segment_header *segment);
hd_segment_image *hd_segment_image_copy_start(const hd_segment_header *segment, size_t size);

void hd_segment_image_free(hd_segment_image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_segment_image, hd_segment_image_free)

const hd_segment_header *hd_segment_image_header(const hd_segment_image *image);

typedef struct {
    const void *records;
    uint32_t count; /* unused records, all zeroes, are counted too */
} hd_records;

/* Valid as long as the image. Empty if there is no such table with records of that size. */
hd_records hd_segment_image_table(hd_segment_image *image, uint32_t kind, uint32_t owner,
                                  size_t record_size);

static inline bool hd_total_is_charged(const hd_total_record *total)
{
    return (total->time_ns || total->idle_ns) && total->state < HD_STATE_COUNT;
}

/* hd_thread_record, without the unused ones at the end. */
hd_records hd_segment_image_threads(hd_segment_image *image);

/* Gives the metric in each slot, or NULL. Its texts may lack their ends. */
void hd_segment_image_metrics(hd_segment_image *image, const hd_metric *metrics[HD_METRIC_SLOTS]);

/* NULL for a process that called no MPI. */
const heddle_mpi_identity *hd_segment_image_mpi(hd_segment_image *image);

/* "" for an id that the image does not have. */
const char *hd_segment_image_text(hd_segment_image *image, hd_text_id id);

/* Has it a table of one of `kinds`, which end with 0? */
bool hd_segment_image_has_any(const hd_segment_image *image, const uint32_t *kinds);

/* Appends a segment for hd_segment_image_copy that has only the tables of `kinds`, which end with
 * 0. */
void hd_segment_image_excerpt(const hd_segment_image *image, const uint32_t *kinds,
                              GByteArray *bytes);
