/* Which run this is. The heddles that a launcher starts, one for each rank, must all agree on that
 * without talking to each other. */
#pragma once

#include "host/run/hooks.h"

/* Sets the launch's `is_rank` and `placement`, and `job_id`. */
void hd_identify_run(hd_launch *launch);
