/* The comparison of two recordings, as text and as JSON. */
#pragma once

#include "host/report/report.h"

typedef enum {
    HD_SCALING_STRONG, /* the same problem: the sum over ranks should stay the same */
    HD_SCALING_WEAK,   /* the same work for each rank: the time of a rank should stay the same */
    HD_SCALING_NONE,
    HD_SCALING_PERIODS, /* two periods: each path's share of the time should stay the same */
} hd_scaling;

void hd_print_diff(const hd_report *old, const hd_report *new, hd_scaling scaling,
                   const hd_text *text);
json_t *hd_json_diff(const hd_report *old, const hd_report *new, hd_scaling scaling);
