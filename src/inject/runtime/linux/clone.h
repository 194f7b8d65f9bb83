/* The system call clone, past libc and the sanitizers. Signal-safe. */
#pragma once

#include <stdint.h>

/* The new thread calls `run` and ends. Returns its id, or a negative error number. */
long hd_clone_thread(unsigned long flags, void *stack_top, _Atomic int32_t *set_tid,
                     _Atomic uint32_t *cleared_at_end, void *thread_pointer, void (*run)(void));

void *hd_thread_pointer(void);
