/* Clocks, in nanoseconds. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Monotonic, and the same in all processes of a host. */
uint64_t hd_os_now_ns(void);

/* Since 1970. */
uint64_t hd_os_epoch_ns(void);

/* The processor time of a thread of this process. False once it has ended. */
bool hd_os_thread_cpu_ns(int tid, uint64_t *cpu_ns);

/* That time as the kernel's own ticks count it, by where they found the thread. False also where
 * the system does not say. */
typedef struct {
    uint64_t user_ns, kernel_ns;
} hd_ticked_time;
bool hd_os_thread_ticked_time(int tid, hd_ticked_time *time);

/* Of all its threads, ended ones too. */
uint64_t hd_os_process_cpu_ns(void);

void hd_os_sleep(uint64_t duration_ns);
