/* Charges threads' time to the places where they are seen. Signal-safe. */
#pragma once

#include "inject/sample/path.h"

/* `fixed_rate` is negative for the default, falling rate. */
void hd_sampler_configure(int64_t fixed_rate);
bool hd_sampler_is_on(void);

/* The time between ticks that suits the thread by now. */
uint64_t hd_sampler_period_ns(const hd_thread *thread);

/* On the thread itself, before it counts as running. */
void hd_sampler_begin(hd_thread *self);

/* For whatever finds a thread running, with its lock held. The first brings the ledger up to now,
 * and is false if the thread has ended. */
bool hd_sampler_read_clocks(hd_thread *thread, uint64_t now_ns);
void hd_sampler_charge_running(hd_thread *thread, hd_tracer *tracer, const hd_registers *registers,
                               hd_weight weight);

/* On the thread itself, with its lock held: charges the wrapped call that it is leaving. `callee`
 * is the function that the wrapper called, or 0 if a service names the call. */
void hd_sampler_charge_leaving(hd_thread *self, hd_tracer *tracer, uintptr_t callee,
                               hd_weight weight);

/* With the lock held and the clocks read: if no tick can find the thread in the kernel, charges the
 * ticks that were dropped there to a marker, and so to no code. `ticked` is the ledger's. */
void hd_sampler_charge_dropped(hd_thread *thread, bool ticked);

/* On the monitor, which last looked `interval_ns` ago: charges the thread if it is asleep.
 * True if that sleep had not been seen before. */
bool hd_sampler_observe(hd_thread *thread, hd_tracer *tracer, uint64_t interval_ns);

/* Charges all that the thread still owes. The caller holds its lock. */
void hd_sampler_settle(hd_thread *thread);

/* Stops or resumes charging, for the whole process. */
void hd_sampler_set_paused(bool paused);

/* Adds a charge to the thread's totals and timeline. The caller holds its lock. */
void hd_sampler_charge(hd_thread *thread, hd_charge charge);
