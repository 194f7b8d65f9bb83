/* A recording's counters, under a report's filters. */
#pragma once

#include "host/counters/ratios.h"
#include "host/report/report.h"

typedef struct {
    GArray *uses;    /* hd_counter_use; empty in a job without counters */
    GArray *ratios;  /* hd_ratio */
    hd_costs *costs; /* with all sampled metrics; NULL without counters */
} hd_counts;

bool hd_counts_read(const hd_report *report, hd_counts *counts, GError **error);
void hd_counts_clear(hd_counts *counts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_counts, hd_counts_clear)

/* The sums of all costs, by metric id. To be freed. */
uint64_t *hd_counts_totals(const hd_counts *counts);

/* Adds each ratio under its key. `values` are by metric id. */
void hd_counts_add_ratios(const hd_counts *counts, const uint64_t *values, json_t *object);
