/* Runs the job as a child that cannot tell heddle is in between: it has heddle's descriptors,
 * signal settings and process group, and gets each signal that is sent to heddle exactly once. */
#pragma once

#include "host/run/hooks.h"

/* Returns false if the command could not be executed. Sets the launch's `status` either way,
 * unless a hook has. */
bool hd_child_run(hd_launch *launch, GError **error);

/* The launch's `status` as a command returns it: heddle ends in the way that its child did, unless
 * a hook has chosen another status. */
int hd_child_status(const hd_launch *launch);
