/* Writes and loads the list of a job's steps, which is empty unless the job has several. */
#pragma once

#include "host/model/job_step.h"
#include "host/store/rows.h"
#include "host/store/writer.h"

void hd_steps_write(hd_writer *writer, const hd_job *job);

/* After the job's other rows. False if any row makes no sense. */
bool hd_steps_load(sqlite3 *database, hd_job *job);
