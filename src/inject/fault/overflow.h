/* Tells a stack overflow of any size from other bad accesses. Signal-safe. */
#pragma once

#include "core/format/clues.h"

#include <signal.h>

/* For a fault of the calling thread. Its `limit_bytes` is 0 unless the fault is an overflow. */
hd_overflow_record hd_overflow_of(const siginfo_t *info, const void *context);

void hd_overflow_save(const hd_overflow_record *overflow);
