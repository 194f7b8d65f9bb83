/* What the merge of one step adds to the job that it belongs to. */
#pragma once

#include "host/model/job.h"

/* Moves the figures, findings and notices out of `merged`, which hd_job_of_step made. */
void hd_take_step_results(hd_job *job, uint32_t number, hd_job *merged);
