#include "core/os/task.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/linux/proc.h"
#include "core/os/linux/syscall.h"
#include "core/os/linux/timespec.h"
#include "core/os/ticker.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#ifndef SYS_close_range
#define SYS_close_range 436 /* on every processor, since Linux 5.9 */
#endif
#define CLOSE_AFTER_UNSHARING 2

int hd_os_pid(void)
{
    return (int)HD_SYSCALL(getpid);
}

int hd_os_parent_pid(void)
{
    return (int)HD_SYSCALL(getppid);
}

int hd_os_tid(void)
{
    return (int)HD_SYSCALL(gettid);
}

uint32_t hd_os_user(void)
{
    return (uint32_t)HD_SYSCALL(geteuid);
}

void hd_os_host_name(char *name, size_t capacity)
{
    struct utsname system = {0};
    HD_SYSCALL(uname, &system);
    hd_format_into(name, capacity, "%s", system.nodename);
}

void hd_os_name_thread(const char *name)
{
    HD_SYSCALL(prctl, PR_SET_NAME, name);
}

bool hd_os_signal_thread(int tid, int signal)
{
    return HD_SYSCALL(tgkill, hd_os_pid(), tid, signal) == 0;
}

void hd_os_await_thread_end(int tid)
{
    for (int tries = 0; tries < 1000 && hd_os_signal_thread(tid, 0); tries++)
        hd_os_sleep(20 * HD_MICROSECOND);
}

static struct rusage thread_usage(void)
{
    struct rusage usage = {0};
    HD_SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    return usage;
}

hd_switches hd_os_switches(void)
{
    struct rusage usage = thread_usage();
    return (hd_switches){(uint64_t)usage.ru_nvcsw, (uint64_t)usage.ru_nivcsw};
}

uint64_t hd_os_fault_count(void)
{
    struct rusage usage = thread_usage();
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

bool hd_os_calls_are_filtered(void)
{
    return HD_SYSCALL(prctl, PR_GET_SECCOMP) > 0;
}

void hd_os_yield(void)
{
    HD_SYSCALL(sched_yield);
}

void hd_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = hd_timespec(timeout_ns);
    HD_SYSCALL(futex, word, FUTEX_WAIT_PRIVATE, expected, &timeout);
}

void hd_os_wake(_Atomic uint32_t *word)
{
    HD_SYSCALL(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* The number after `label` in the text of a status file, or 0. */
static uint64_t value_after(const char *text, const char *label)
{
    const char *next = strstr(text, label);
    if (!next)
        return 0;
    next += strlen(label);
    next += strspn(next, " \t");
    return hd_read_number(&next, 10);
}

static uint64_t status_value(const char *label)
{
    char text[4096];
    return hd_file_read_text("/proc/self/status", text, sizeof text) > 0 ? value_after(text, label)
                                                                         : 0;
}

uint64_t hd_os_descriptor_slots(void)
{
    uint64_t slots = status_value("FDSize:");
    return HD_MAX(slots, 256);
}

bool hd_os_leave_descriptors(void)
{
    if (HD_SYSCALL(close_range, 0, UINT_MAX, CLOSE_AFTER_UNSHARING) == 0)
        return true;
    if (HD_SYSCALL(unshare, CLONE_FILES) < 0)
        return false;
    /* The copies must go, or a pipe that the program closes would stay open. */
    hd_file_close(0);
    for (int file = 1, end = (int)hd_os_descriptor_slots(); file < end; file++)
        hd_file_close(file);
    return true;
}

/* The file holds "running", or a system call's number and arguments, and then sp and pc. */
hd_task_state hd_os_thread_sleep_place(int tid, hd_sleep_place *place)
{
    char text[256];
    if (hd_proc_read(HD_PROC_THREAD, tid, "syscall", text, sizeof text) <= 0)
        return HD_TASK_HIDDEN;
    if (text[0] == 'r')
        return HD_TASK_RUNNABLE;
    const char *next = text;
    *place = (hd_sleep_place){.is_in_call = text[0] != '-', .call = {hd_read_number(&next, 10)}};
    for (size_t count = 1; (next = strchr(next, 'x')); count++) {
        next++;
        place->sp = place->pc;
        place->pc = hd_read_number(&next, 16);
        if (count < HD_COUNT(place->call))
            place->call[count] = place->pc;
    }
    if (place->sp)
        return HD_TASK_ASLEEP;
    /* A first thread that has ended hides nothing, but has no stack to show. */
    return strcmp(text, "-1 0x0 0x0\n") == 0 ? HD_TASK_RUNNABLE : HD_TASK_HIDDEN;
}

hd_task_state hd_os_thread_position(int tid, uintptr_t *pc, uintptr_t *sp)
{
    hd_sleep_place place = {0};
    hd_task_state state = hd_os_thread_sleep_place(tid, &place);
    *pc = place.pc;
    *sp = place.sp;
    return state;
}

uint64_t hd_os_resident_bytes(void)
{
    return status_value("VmRSS:") * 1024;
}

/* The file holds the time on a processor, the time in its queue, and the number of turns. */
bool hd_os_thread_queued_ns(int tid, uint64_t *queued_ns)
{
    char text[96];
    if (hd_proc_read(HD_PROC_THREAD, tid, "schedstat", text, sizeof text) <= 0)
        return false;
    *queued_ns = value_after(text, " ");
    return true;
}

bool hd_os_thread_switches(int tid, hd_switches *switches)
{
    char text[16384]; /* the counts come last, after masks that grow with the machine */
    if (hd_proc_read(HD_PROC_THREAD, tid, "status", text, sizeof text) <= 0 ||
        !strstr(text, "\nnonvoluntary"))
        return false;
    *switches = (hd_switches){value_after(text, "\nvoluntary_ctxt_switches:"),
                              value_after(text, "\nnonvoluntary_ctxt_switches:")};
    return true;
}

bool hd_os_thread_blocks_ticks(int tid)
{
    static const char label[] = "\nSigBlk:\t";
    char text[4096];
    const char *mask = hd_proc_read(HD_PROC_THREAD, tid, "status", text, sizeof text) > 0
                           ? strstr(text, label)
                           : NULL;
    if (!mask)
        return false;
    mask += sizeof label - 1;
    return hd_read_number(&mask, 16) >> (hd_tick_signal - 1) & 1;
}
