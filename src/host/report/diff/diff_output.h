/* A comparison as text and as JSON. */
#pragma once

#include "host/report/diff/diff.h"

void hd_print_diff(const hd_diff *diff, const hd_text *text);
json_t *hd_json_diff(const hd_diff *diff);

/* The JSON's "runs". */
json_t *hd_json_diff_runs(const hd_diff *diff);
