/* The steps of a job that made several launches. Each has its own ranks, counted from 0, and is
 * merged and read as a job of its own. */
#pragma once

#include "host/model/job.h"

/* Appends a step with a copy of `command`. The pointer is valid until the next append. */
hd_job_step *hd_job_steps_add(GArray *steps, char *const *command);

/* Steps are numbered from 1. */
static inline hd_job_step *hd_job_step_at(const hd_job *job, uint32_t number)
{
    return &g_array_index(job->steps, hd_job_step, number - 1);
}

/* A step as a job, whose times count from the step's start. It has no costs, findings or notices
 * yet. It shares the paths and names of `whole`, which must outlive it. */
hd_job *hd_job_of_step(const hd_job *whole, uint32_t number);
