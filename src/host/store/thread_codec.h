/* The costs and timelines of one process's threads, as one blob. */
#pragma once

#include "host/model/job.h"

/* A thread with a timeline that reaches these is taken for damage. */
#define HD_ORIGIN_NS_LIMIT (INT64_MAX / 2)
#define HD_BIN_NS_LIMIT (HD_ORIGIN_NS_LIMIT / HD_TIMELINE_BINS)

GByteArray *hd_threads_pack(const GArray *threads);

/* NULL if the blob is not valid, or names a path of `path_count` or a metric of `width` or more. */
GArray *hd_threads_unpack(const void *blob, size_t size, hd_id path_count, guint width);
