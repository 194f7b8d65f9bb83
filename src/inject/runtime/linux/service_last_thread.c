/* A thread that ends by the exit system call runs none of heddle's code. If it was the program's
 * last, the monitor would keep the process alive for ever, so the monitor looks out for that. */
#include "core/os/clock.h"
#include "core/os/linux/proc.h"
#include "core/os/linux/syscall.h"
#include "core/os/task.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/service.h"

#include <sys/wait.h>

#define INTERVAL_NS (100 * HD_MILLISECOND)

static uint64_t due_ns, first_cpu_ns;

/* A filter of system calls may kill a thread alone. Bare, the last one's signal is the process's.
 */
static void die_of(int signal)
{
    uint64_t default_action[4] = {0}, unblocked = 1ULL << (signal - 1);
    hd_checkpointer_end(HD_ENDING_SIGNAL, signal);
    HD_SYSCALL(rt_sigaction, signal, default_action, 0, sizeof unblocked);
    HD_SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &unblocked, 0, sizeof unblocked);
    hd_os_signal_thread(hd_os_tid(), signal);
}

/* The first thread stays, and counts, as a zombie. Only its status is kept. */
static void end_if_left_alone(void)
{
    char stat[1024];
    if (hd_proc_read(HD_PROC_THREAD, hd_os_pid(), "stat", stat, sizeof stat) <= 0 ||
        *hd_stat_text(stat, HD_STAT_STATE) != 'Z' || hd_stat_number(stat, HD_STAT_THREADS) != 2)
        return;
    int status = (int)hd_stat_number(stat, HD_STAT_WAIT_STATUS);
    if (WIFSIGNALED(status))
        die_of(WTERMSIG(status));
    hd_checkpointer_end(HD_ENDING_EXIT, 0);
    HD_SYSCALL(exit_group, WEXITSTATUS(status));
}

/* This costs a tenth of what /proc does. */
static bool first_thread_has_run(void)
{
    uint64_t before_ns = first_cpu_ns;
    return hd_os_thread_cpu_ns(hd_os_pid(), &first_cpu_ns) && first_cpu_ns != before_ns;
}

static void process_start(__attribute__((unused)) bool forked)
{
    due_ns = INTERVAL_NS;
}

static void tick(uint64_t elapsed_ns)
{
    if (elapsed_ns < due_ns)
        return;
    due_ns = elapsed_ns + INTERVAL_NS;
    if (!first_thread_has_run())
        end_if_left_alone();
}

const hd_service hd_service_last_thread = {.process_start = process_start, .tick = tick};
