/* A job's script runs sort, date and the like. Their faults are not the user's to fix. */
#pragma once

#include "host/merge/part.h"

/* What the user ran: the last of the job's programs that the command names, since such as `timeout`
 * come first. Failing that its only program, as the command may be a link. Otherwise NULL. */
const char *hd_job_subject(const hd_job *job, char **command);

/* Is the process one of the system's programs, which uses no MPI and is not the subject? */
bool hd_process_is_helper(const hd_merged_process *merged, const char *subject);

/* A helper may still load the user's code, as an interpreter does. */
bool hd_path_is_all_systems(const hd_paths *paths, hd_id path);

/* `programs` has the names of the helpers whose faults were left out. */
void hd_explain_helpers(hd_job *job, const GPtrArray *programs);
