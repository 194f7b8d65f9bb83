/* What each thread waits for, and the heartbeats that tell the hang watch about it. Signal-safe. */
#pragma once

#include "core/format/waits.h"
#include "inject/runtime/thread.h"

/* Only with --hang-after. */
bool hd_waits_are_kept(void);

/* NULL when out of memory. */
hd_wait_record *hd_wait_of(hd_thread *thread);

void hd_waits_mark_progress(void);

/* On the monitor, after a snapshot: notes whether anything has changed since the one before. */
void hd_waits_settle(void);

/* For service_hang.c. `hang_after_ns` is 0 without the option. */
void hd_waits_start(uint64_t hang_after_ns);
void hd_waits_heartbeat(uint64_t elapsed_ns);
void hd_waits_end(hd_ending ending);
