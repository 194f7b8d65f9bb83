/* What `heddle run` does once its command has ended: the last supervisor merges the job and prints
 * the summary. A run that leaves no finished recording says why. */
#pragma once

#include "host/run/hooks.h"

/* Sets the launch's status if --error-exitcode asks for that. */
bool hd_run_conclude(hd_launch *launch, uint64_t wall_ns, GError **error);

/* The same for `heddle attach`. `known_gaps` becomes a notice, unless it is NULL. */
bool hd_period_conclude(hd_launch *launch, const char *known_gaps, GError **error);
