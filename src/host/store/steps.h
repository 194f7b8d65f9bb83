/* The steps of a job in its recording. Only a job with several has their tables. Every table of
 * ranks has a column `step`, which is 1 in any other job, and its times count from the step's
 * start.
 */
#pragma once

#include "host/model/job_step.h"
#include "host/store/database.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

/* One step of a recording that has several, as if it were the whole. Close it before `whole`. */
hd_recording *hd_recording_of_step(hd_recording *whole, uint32_t number);

/* Like hd_each_row, for the rows of the recording's steps: the query says HD_IN_STEPS. */
#define HD_IN_STEPS " step BETWEEN ?1 AND ?2 "
bool hd_each_row_of_steps(hd_recording *recording, const char *query, hd_row_visitor *visit,
                          void *context);

/* The one step that the recording shows, or 0 if it shows several. */
uint32_t hd_recording_only_step(const hd_recording *recording);
