/* Runs a command as a job, from the first check to the summary. */
#pragma once

#include "host/run/hooks.h"

hd_launch hd_launch_of(char **command);

/* Once the options are set. The launch's status stays negative if the job was never tried, and
 * `refusal` then has the status to exit with. `error` may be set though the job has run. */
void hd_launch_run(hd_launch *launch, int *refusal, GError **error);
