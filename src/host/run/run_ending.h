/* What `heddle run` does once its command has ended: the last supervisor merges the job and prints
 * the summary. A run that leaves no finished recording says why. */
#pragma once

#include "host/run/hooks.h"

/* Sets the launch's status if --error-exitcode asks for that. */
bool hd_run_conclude(hd_launch *launch, uint64_t wall_ns, GError **error);
