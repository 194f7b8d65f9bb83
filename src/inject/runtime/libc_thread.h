/* The monitor as an ordinary thread, where it cannot be hidden. See monitor_thread.h. */
#pragma once

#include <stdint.h>

int hd_libc_thread_start(void (*run)(void), _Atomic int32_t *tid);
void hd_libc_thread_join(void);
