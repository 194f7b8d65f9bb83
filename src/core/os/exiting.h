/* What a process needs from the kernel as it waits or dies. Signal-safe. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Queues a signal for the calling thread with its first details, which a core dump then holds. */
void hd_os_raise_again(int signal, const siginfo_t *info);
void hd_os_signal_process(int signal);

/* Blocks every signal that can be, and returns the mask to put back. */
uint64_t hd_os_hush(void);
void hd_os_unhush(uint64_t mask);

/* Is SIGTERM, SIGINT or SIGHUP waiting for the calling thread to unblock it? */
bool hd_os_end_is_pending(void);

/* A robust mutex in shared memory is a lifeline: the kernel cuts it as its holder dies, before
 * the process's memory and descriptors go. These read one that another process holds. */
bool hd_lifeline_is_held(const void *mutex);
bool hd_lifeline_is_cut(const void *mutex);

typedef enum {
    HD_SLEEP_NONE,    /* runnable, or hidden from us */
    HD_SLEEP_PASSING, /* with a time limit, or for a disk */
    HD_SLEEP_OUTSIDE, /* with no limit, for a descriptor, a signal or another process */
    HD_SLEEP_INSIDE,  /* with no limit, on a word that only this process can wake */
    HD_SLEEP_CHILD,   /* for a child process to end */
} hd_sleep_kind;

typedef enum {
    HD_WAITS_FOR_NO_FILE,
    HD_WAITS_TO_READ,
    HD_WAITS_TO_WRITE,
    HD_WAITS_TO_OPEN,
    HD_WAITS_TO_LOCK,
    HD_WAITS_TO_ACCEPT,
    HD_WAITS_TO_CONNECT,
} hd_file_wait;

typedef struct {
    hd_sleep_kind kind;
    hd_file_wait file_wait;
    int descriptor;  /* of that wait; negative for one to open a file */
    uintptr_t word;  /* of a futex wait with no limit, or 0 */
    int mutex_owner; /* if that word reads as a locked pthread mutex: the holder's thread id */
    uint64_t call, arguments[6]; /* of an endless wait: the system call, for core/os/timers.h */
} hd_sleep;

/* Why a thread of this process sleeps. Opens a descriptor for a moment. */
hd_sleep hd_os_thread_sleep(int tid);

/* The name of the file that a thread with a `file_wait` waits for, or "". */
void hd_os_awaited_file(int tid, const hd_sleep *sleep, char *name, size_t capacity);
