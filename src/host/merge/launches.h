/* Sorts a run's processes into its launches, which become the steps of the job. */
#pragma once

#include "host/model/job.h"

/* Sets the `step` of each hd_index_entry, and gives spawned processes their ranks within it. Steps
 * are numbered in the order of their starts. */
void hd_number_steps(GPtrArray *entries, const char *folder);

/* Adds the steps of a job that has several. `entries` are in the order of the job's processes. It
 * fails if a launcher's note is there and cannot be read. */
bool hd_list_steps(hd_job *job, const GPtrArray *entries, const char *folder, GError **error);
