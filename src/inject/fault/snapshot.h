/* Saves where the threads of this process are, and answers snapshot requests. Signal-safe.
 * All but hd_own_exit_record need a measured process. */
#pragma once

#include "core/format/crash.h"
#include "core/job/snapshot_request.h"
#include "inject/sample/path.h"

/* The process's record; never NULL. */
hd_exit_record *hd_own_exit_record(void);

/* A thread's own record of a kind, made on first use. NULL when out of memory. */
typedef struct {
    hd_table table;
    void *record;
} hd_own_record;
void *hd_thread_record_of(hd_thread *thread, hd_storage_key *key, uint32_t kind, uint32_t size);

/* NULL when out of memory. */
hd_recent_record *hd_recent_calls(hd_thread *thread);
hd_recent_record *hd_recent_calls_if_any(hd_thread *thread);

/* Saves the process's crash stack. `self` may be NULL. Signals must be blocked. */
void hd_snapshot_crash(hd_thread *self, const hd_registers *registers);

/* Saves the stack of every thread, and the caller's from `registers` unless that is NULL. */
void hd_snapshot_take(const hd_registers *registers);

/* Is the sample that the calling thread now shapes one for a snapshot? */
bool hd_snapshot_is_being_taken(void);

/* While set, each thread stops at its next tick, as it would not run in a dead process. */
extern _Atomic bool hd_snapshot_holds_threads;

/* Writes a checkpoint, and says that it is there. */
void hd_snapshot_answer(hd_snapshot_request call);

/* For service_crash.c. */
void hd_snapshot_start(void);
void hd_snapshot_shape(hd_sample *sample);
void hd_snapshot_on_tick(void *context);
