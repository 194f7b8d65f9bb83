/* The output of `heddle stacks`. */
#pragma once

#include "host/fault/job_stacks.h"
#include "host/report/findings.h"

void hd_print_job_stacks(const hd_text *text, const hd_job_stacks *stacks);

/* Says each problem on stderr. `subject` stands in for the rank of a lone process; may be NULL. */
void hd_say_stacks_problems(const hd_job_stacks *stacks, const char *subject);

json_t *hd_json_job_stacks(const hd_job_stacks *stacks);
