/* The steps of a job in its recording. Every table of ranks has a column `step`, which is 1 in a
 * job without several, and its times count from the step's start. */
#pragma once

#include "host/model/job_step.h"
#include "host/store/database.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

/* One step of a recording that has several, as if it were the whole. Close it before `whole`. */
hd_recording *hd_recording_of_step(hd_recording *whole, uint32_t number);

/* The rows of the recording's steps: the query says HD_IN_STEPS. */
#define HD_IN_STEPS " step BETWEEN ?1 AND ?2 "
hd_rows hd_rows_of_steps(hd_recording *recording, const char *query);

/* The one step that the recording shows, or 0 if it shows several. */
uint32_t hd_recording_only_step(const hd_recording *recording);
