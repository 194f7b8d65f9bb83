/* Keeps the process's data safe: checkpoints as it runs, and the last one as it ends. Signal-safe.
 */
#pragma once

#include "core/format/segment.h"

#include <stdbool.h>

void hd_checkpointer_start(uint64_t checkpoint_interval_ns);

/* On the monitor. */
void hd_checkpointer_tick(uint64_t elapsed_ns);

/* Writes a checkpoint now, on any thread. */
void hd_checkpointer_save(void);

/* Has one of the program's threads written a checkpoint? The kernel counts its bytes as theirs. */
bool hd_checkpointer_has_spent_bytes(void);

/* After an exit's last checkpoint: writes one more, which replaces that only if it is whole. */
void hd_checkpointer_amend(void);

/* Settles all threads and writes the last checkpoint. Only the first call does anything, and
 * others wait for it. It does nothing in a process that has no segment of its own. */
void hd_checkpointer_end(hd_ending ending, int signal);

/* Has `hd_checkpointer_end` begun, with no `hd_checkpointer_go_on` since? */
bool hd_checkpointer_is_ending(void);

/* The exec failed, or the signal did not kill. */
void hd_checkpointer_go_on(void);
