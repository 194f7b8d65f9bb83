/* The one screen that `heddle run` ends with and `heddle report` starts with. */
#pragma once

#include "host/report/report.h"

bool hd_print_summary(hd_recording *recording, FILE *stream, GError **error);

/* Its line on how many samples were taken, and what they cost. */
void hd_print_samples(const hd_report *report, const hd_text *text);

/* What its account of time calls a use, given what the job could tell apart. */
const char *hd_account_label(const hd_job *job, hd_time_use use);
