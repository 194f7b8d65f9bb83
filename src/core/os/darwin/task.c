#include "core/os/task.h"

#include "core/base/attributes.h"
#include "core/os/darwin/calls.h"

#include <mach/mach.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* The kernel's futex, as <sys/ulock.h> declares it and libc++ uses it. */
int __ulock_wait(uint32_t operation, void *address, uint64_t value, uint32_t timeout_us);
int __ulock_wake(uint32_t operation, void *address, uint64_t value);
enum {
    COMPARE_AND_WAIT = 1,
    WAKE_ALL = 0x100,
    NO_ERRNO = 0x01000000
};

int hd_os_pid(void)
{
    return getpid();
}

int hd_os_parent_pid(void)
{
    return getppid();
}

int hd_os_tid(void)
{
    return (int)pthread_mach_thread_np(pthread_self());
}

uint32_t hd_os_user(void)
{
    return geteuid();
}

void hd_os_host_name(char *name, size_t capacity)
{
    HD_KEEP_ERRNO;
    if (gethostname(name, capacity) != 0)
        name[0] = '\0';
    name[capacity - 1] = '\0';
}

void hd_os_name_thread(const char *name)
{
    HD_KEEP_ERRNO;
    pthread_setname_np(name);
}

void hd_os_await_thread_end(__attribute__((unused)) int tid)
{
}

bool hd_os_calls_are_filtered(void)
{
    return false;
}

void hd_os_yield(void)
{
    sched_yield();
}

void hd_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    /* A limit of 0 would be none. */
    uint64_t timeout_us = HD_MIN(timeout_ns / HD_MICROSECOND + 1, UINT32_MAX);
    __ulock_wait(COMPARE_AND_WAIT | NO_ERRNO, (void *)word, expected, (uint32_t)timeout_us);
}

void hd_os_wake(_Atomic uint32_t *word)
{
    __ulock_wake(COMPARE_AND_WAIT | WAKE_ALL | NO_ERRNO, (void *)word, 0);
}

uint64_t hd_os_resident_bytes(void)
{
    mach_task_basic_info_data_t info;
    mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
    kern_return_t result =
        task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&info, &count);
    return result == KERN_SUCCESS ? info.resident_size : 0;
}

bool hd_os_thread_queued_ns(__attribute__((unused)) int tid,
                            __attribute__((unused)) uint64_t *queued_ns)
{
    return false;
}

bool hd_os_thread_switches(__attribute__((unused)) int tid,
                           __attribute__((unused)) hd_switches *switches)
{
    return false;
}

bool hd_os_thread_blocks_ticks(__attribute__((unused)) int tid)
{
    return false;
}
