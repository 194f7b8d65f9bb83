/* The chosen ranks in a bounded number of runs of neighbours, so that a picture of any job fits. */
#pragma once

#include "host/query/selection.h"

typedef struct {
    int32_t first, last;
    uint32_t ranks; /* the chosen ones from first to last */
} hd_band;

/* hd_band, rising; all but the last hold equally many ranks. */
GArray *hd_bands_new(const hd_job *job, const hd_filter *filter, guint most);

/* The index of the band that a chosen rank lies in. */
guint hd_band_of(const GArray *bands, int32_t rank);

/* "4" or "4-7", to be freed. */
char *hd_band_name(const hd_band *band);
