/* Ends a job's processes on this host from the top down. A parent that saw its child end would go
 * on: a script to its next command, and a pool to a new worker. Each process gets SIGTERM once its
 * parent is gone, and SIGKILL if that does not end it. */
#pragma once

#include "host/run/hooks.h"

typedef struct hd_teardown hd_teardown;

/* The job is the launch's child, all below it, and every process that has its variables. */
hd_teardown *hd_teardown_new(const hd_launch *launch);

/* Ends all but the launchers and the processes below them. */
void hd_teardown_spare_launchers(hd_teardown *teardown);

/* Gives the launchers time to clear up, ends whatever is left, names each process that survives,
 * and frees `teardown`. */
void hd_teardown_finish(hd_teardown *teardown);
