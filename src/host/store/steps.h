/* The steps of a job in its recording. Only a job with several has their tables. Every table of
 * ranks has a column `step`, which is 1 in any other job, and its times count from the step's
 * start.
 */
#pragma once

#include "host/model/job_step.h"
#include "host/store/database.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

void hd_steps_write(hd_writer *writer, const hd_job *job);

/* After the job's other rows. False if any row makes no sense. */
bool hd_steps_load(sqlite3 *database, hd_job *job);

/* One step of a recording that has several, as if it were the whole. Close it before `whole`. */
hd_recording *hd_recording_of_step(hd_recording *whole, uint32_t number);

/* Like hd_each_row, for the rows of the recording's steps: the query says HD_IN_STEPS. */
#define HD_IN_STEPS " step BETWEEN ?1 AND ?2 "
bool hd_each_row_of_steps(hd_recording *recording, const char *query, hd_row_visitor *visit,
                          void *context);

/* The one step that the recording shows, or 0 if it shows several. */
uint32_t hd_recording_only_step(const hd_recording *recording);

/* What to add to a time that is stored for a step, to have it count from the start of the
 * recording's job. */
uint64_t hd_recording_step_offset_ns(const hd_recording *recording, uint32_t step);

/* The number under which the job's process at index `process` is stored. */
uint32_t hd_recording_process_id(const hd_recording *recording, uint32_t process);
