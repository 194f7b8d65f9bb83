/* A program may give up root by a way that no wrapper sees, such as libc's own handle. libc then
 * leaves the monitor as it was, so the monitor looks out for that, and ends. */
#include "core/os/linux/proc.h"
#include "core/os/task.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <string.h>

#define INTERVAL_NS HD_SECOND

static uint64_t due_ns;

static void monitor_start(uint64_t elapsed_ns)
{
    due_ns = hd_os_user() == 0 ? elapsed_ns + INTERVAL_NS : UINT64_MAX;
}

/* A first thread that has ended keeps the user that it had. */
static bool first_thread_is_root(void)
{
    const char label[] = "\nUid:\t";
    char status[512];
    if (hd_proc_read(HD_PROC_THREAD, hd_os_pid(), "status", status, sizeof status) <= 0)
        return true;
    const char *users = strstr(status, label);
    if (!users)
        return true;
    users += strlen(label);
    /* The real, effective and saved user. With any of them the program can be root again. */
    for (int i = 0; i < 3; i++, users++) {
        if (hd_read_number(&users, 10) == 0)
            return true;
    }
    return false;
}

static void tick(uint64_t elapsed_ns)
{
    if (elapsed_ns < due_ns)
        return;
    due_ns = elapsed_ns + INTERVAL_NS;
    if (first_thread_is_root())
        return;
    HD_NOTICE("a process gave up root behind heddle's back, so heddle ended its own thread there.\n"
              "Later sleeps show as [not sampled]. Start the program as the other user.");
    hd_monitor_dismiss();
}

const hd_service hd_service_credentials = {.monitor_start = monitor_start, .tick = tick};
