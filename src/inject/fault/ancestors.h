/* A rank's wrapper script goes on to its next command when the rank ends, and on another host no
 * heddle command is there to end the script first. Signal-safe. */
#pragma once

#include <stdint.h>

/* Returns once the job's processes between this one and its launcher have ended, the topmost first.
 * One that takes longer than `grace_ns` is killed. */
void hd_end_ancestors(uint64_t grace_ns);
