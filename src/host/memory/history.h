/* One process's memory over time, and the growth that it shows. */
#pragma once

#include "host/model/memory_use.h"
#include "host/segment/naming.h"

typedef struct {
    uint64_t period_ns;
    uint64_t filling_ns; /* in page faults that raised the peak */
    uint32_t count;      /* 0 if memory was not measured */
    /* Without gaps, and the highest reaches the process's peak. Paths are the job's. */
    hd_memory_period periods[HD_MEMORY_PERIODS];
} hd_memory_history;

/* Each is NULL if the process has none. */
const hd_memory_record *hd_memory_record_of(hd_segment_image *image);
const hd_memory_limit_record *hd_memory_limit_of(hd_segment_image *image);

/* `naming` must be set to `image`. */
void hd_memory_history_read(hd_segment_image *image, hd_naming *naming, hd_memory_history *history);

/* Growth that went on for most of the process's life, or for all of its second half. Filling arrays
 * once is neither, however much of the life it takes. */
hd_growth hd_steady_growth(const hd_paths *paths, const hd_memory_history *history);

/* The nearest path at or above `path` that is not in memset, malloc or the like. */
hd_id hd_past_standard_code(const hd_paths *paths, hd_id path);

hd_last_memory hd_last_memory_read(hd_segment_image *image, hd_naming *naming,
                                   const hd_paths *paths);

/* Whether it is large enough to tell of, and is of new blocks: touching an old array bit by bit, or
 * reading a mapped file, has its end. */
bool hd_growth_matters(const hd_growth *growth, uint64_t peak_bytes);
