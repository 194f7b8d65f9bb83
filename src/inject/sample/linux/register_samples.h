/* Keeps the registers of a fair few of each thread's samples. Signal-safe. */
#pragma once

#include "core/os/registers.h"
#include "inject/runtime/thread.h"

/* For a sample of work in user code that stood for `weight_ns`, with the thread's lock held. */
void hd_register_samples_offer(hd_thread *self, const hd_registers *registers, const void *context,
                               uint64_t now_ns, uint64_t weight_ns);
