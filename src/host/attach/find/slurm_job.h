/* Finds the ranks of a Slurm job by its id, from any host that can ask Slurm. */
#pragma once

#include "host/attach/find/ranks.h"

/* Fills `ranks`, in no order. It keeps a remote shell that has been chosen already. */
bool hd_find_slurm_job(hd_ranks *ranks, const char *job, GError **error);

/* The other end: the answer to {"job": id}. */
json_t *hd_answer_job(const json_t *id);
