/* Records a period of all ranks of a job, on whichever hosts they run. */
#pragma once

#include "host/attach/sample/host_period.h"

/* Each process that could not be read gets its `problem`. */
void hd_record_period(hd_ranks *ranks, const hd_period_plan *plan);

/* The other end: the answer to {"period": request}. */
json_t *hd_answer_period(const json_t *request);
