/* A thread that ends by the exit system call runs none of heddle's code. If it was the program's
 * last, the monitor would keep the process alive for ever, so the monitor looks out for that. */
#include "core/os/clock.h"
#include "core/os/linux/proc.h"
#include "core/os/task.h"
#include "inject/runtime/service.h"

#include <sys/wait.h>
#include <unistd.h>

#define INTERVAL_NS (250 * HD_MILLISECOND)

static uint64_t due_ns;

/* The first thread stays, and counts, as a zombie. Only its status is kept. */
static void end_if_left_alone(void)
{
    char stat[1024];
    if (hd_proc_read(HD_PROC_THREAD, hd_os_pid(), "stat", stat, sizeof stat) <= 0 ||
        *hd_stat_text(stat, HD_STAT_STATE) != 'Z' || hd_stat_number(stat, HD_STAT_THREADS) != 2)
        return;
    int status = (int)hd_stat_number(stat, HD_STAT_WAIT_STATUS);
    _exit(WEXITSTATUS(status));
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
    end_if_left_alone();
}

const hd_service hd_service_last_thread = {.process_start = process_start, .tick = tick};
