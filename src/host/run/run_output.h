/* Takes a path for the recording before the job starts, by putting an unfinished recording there.
 * So a bad -o costs no run, and whatever happens to the job, the path can be opened. */
#pragma once

#include "host/run/hooks.h"

/* Sets the launch's `output`, `folder` and run id. All ranks of a run arrive at the same path. */
bool hd_output_claim(hd_launch *launch, GError **error);

/* For a job that could not be started: puts back what --force replaced. */
void hd_output_abandon(const hd_launch *launch);

/* Has each feature make its files in the run's folder. */
bool hd_output_furnish(const hd_launch *launch, GError **error);

/* A job may clean, remove or move the folder that it records to. */
bool hd_output_is_in_place(const hd_launch *launch);

/* While the job runs: makes the recording and its folder again, where that is possible. */
void hd_output_restore(const hd_launch *launch);

/* Once the job has ended: follows a recording that was moved, or else makes it again. */
bool hd_output_recover(hd_launch *launch, GError **error);

bool hd_output_fail_as_taken(const hd_launch *launch, GError **error);
