/* The steps of a job, each with its own figures. */
#pragma once

#include "host/model/load.h"
#include "host/report/report.h"

/* Of more than `most_rows` steps it shows those with a fault, and then the longest. */
bool hd_print_steps(const hd_report *report, const hd_text *text, guint most_rows, GError **error);

/* An array with every step of a job that has several. */
json_t *hd_json_steps(const hd_report *report, GError **error);

/* The value of "efficiency": null where there is nothing parallel to judge. */
json_t *hd_json_efficiency(const hd_load *load);
