/* The choices of ranks that the page offers. */
#pragma once

#include "host/report/report.h"

#define HD_PAGE_MOST_BANDS 64

typedef struct {
    /* The ranks whose processes are read: all the chosen ones, or some of a large job. */
    hd_rank_set *read;
    bool is_part;
    GArray *bands;   /* hd_band, of those */
    GPtrArray *sets; /* hd_rank_set: one for each band, and then `read` */
} hd_page_ranks;

/* Of a large job it takes the first rank of each finding, and others at even steps. */
hd_page_ranks hd_page_ranks_of(const hd_report *report, const GPtrArray *findings);
void hd_page_ranks_clear(hd_page_ranks *ranks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_page_ranks, hd_page_ranks_clear)
