/* Tells that an allocation has just failed, with no wrapper of malloc: the thread's errno is
 * ENOMEM, and was something else at a recent sample. Signal-safe. */
#pragma once

#include "inject/runtime/service.h"

/* On the thread itself. `error` is the address of its errno. */
void hd_failed_allocations_watch(hd_thread *self, const int *error);

/* A service's `charge` hook. */
void hd_failed_allocations_look(hd_thread *thread, hd_charge *charge);

/* At most how long ago an allocation of the calling thread failed, or 0 if none is known to have.
 */
uint64_t hd_failed_allocation_age_ns(void);
