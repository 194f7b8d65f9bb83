/* This process and its threads, as the kernel sees them. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int hd_os_pid(void);
int hd_os_parent_pid(void);
int hd_os_tid(void);
uint32_t hd_os_user(void);
void hd_os_host_name(char *name, size_t capacity);
void hd_os_name_thread(const char *name);

/* Sends a signal to a thread of this process; signal 0 only asks whether it exists. */
bool hd_os_signal_thread(int tid, int signal);

/* After a join: returns once the kernel's count of threads can no longer upset the program. */
void hd_os_await_thread_end(int tid);

/* How often a thread has left its processor. A yield counts as a preemption. */
typedef struct {
    uint64_t sleeps, preemptions;
} hd_switches;

/* Of the calling thread. */
hd_switches hd_os_switches(void);
uint64_t hd_os_fault_count(void);

/* Does a filter, such as seccomp's, watch the calling thread's system calls? */
bool hd_os_calls_are_filtered(void);

void hd_os_yield(void);

/* Waits while `*word` is `expected`, at most for `timeout_ns`. It may return early. */
void hd_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void hd_os_wake(_Atomic uint32_t *word);

/* Gives the calling thread an empty table of descriptors, so that the program can neither see nor
 * close what it opens. False if the kernel refuses; the table then stays shared. */
bool hd_os_leave_descriptors(void);

/* The rest open a descriptor for a moment. */
typedef enum {
    HD_TASK_RUNNABLE,
    HD_TASK_ASLEEP,
    HD_TASK_HIDDEN
} hd_task_state;
hd_task_state hd_os_thread_position(int tid, uintptr_t *pc, uintptr_t *sp);

/* The same, with the system call that the thread sleeps in. Only Linux has this. */
typedef struct {
    uintptr_t pc, sp;
    bool is_in_call;
    uintptr_t call[4]; /* its number, and its first arguments */
} hd_sleep_place;
hd_task_state hd_os_thread_sleep_place(int tid, hd_sleep_place *place);

uint64_t hd_os_resident_bytes(void);

/* How long a thread has waited for a processor, leaving out a wait that has not ended. These two
 * are false where the system does not say. */
bool hd_os_thread_queued_ns(int tid, uint64_t *queued_ns);
bool hd_os_thread_switches(int tid, hd_switches *switches);

/* Has the thread blocked the signal of ticker.h? False where the system does not say. */
bool hd_os_thread_blocks_ticks(int tid);

/* On Linux: each of the caller's open descriptors is less than this. */
uint64_t hd_os_descriptor_slots(void);
