/* Clocks, in nanoseconds. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Monotonic, and the same in all processes of a host. */
uint64_t hd_os_now_ns(void);

/* The same, but quicker to read, and late by up to a tick of the kernel. */
uint64_t hd_os_coarse_now_ns(void);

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

/* From now on the clocks are read past libc, whose function another library may have replaced. */
void hd_os_read_clocks_directly(void);

/* The program is about to make reading the processor's counter of time a fault. From then on the
 * kernel reads the clocks, and nothing of heddle's may read that counter. */
void hd_os_bar_counter(void);
extern _Atomic bool hd_os_counter_is_barred;

void hd_os_sleep(uint64_t duration_ns);
