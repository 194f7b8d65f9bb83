/* Charges the time that threads wait to the paths that keep them waiting. Signal-safe.
 * core/format/blame.h says how the result looks. */
#pragma once

#include "inject/threads/activity.h"

/* At the start of a process. */
void hd_idleness_reset(void);

/* A thread of the program's, as against a helper of MPI, is being made, has begun or has ended. */
void hd_idleness_thread_made(hd_activity *creator);
void hd_idleness_thread_began(void);
void hd_idleness_thread_ended(void);

/* Has the process more than one such thread? */
bool hd_idleness_is_possible(void);

void hd_idleness_charge(hd_thread *thread, hd_charge *charge);

/* Blames what no sample has claimed: now and then, and `final`ly at the end. */
void hd_idleness_settle(bool final);

bool hd_lock_is_held_elsewhere(const hd_activity *asker, const void *lock);
