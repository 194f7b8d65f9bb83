/* A program with one thread may fork in a signal handler that interrupted malloc, since libc then
 * takes no locks. The monitor makes libc take them, and the fork would wait for its own thread.
 * So for the length of a fork, libc is told what it would know bare. That is sound because the
 * monitor uses nothing of libc that has a lock. glibc's fork heeds it since 2.36. */
#include "inject/interpose/system.h"

#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>

/* libc's own variable, and not the copy that the program may have. */
static volatile char *libc_has_one_thread;

__attribute__((constructor)) static void find_variable(void)
{
    libc_has_one_thread = dlsym(RTLD_NEXT, "__libc_single_threaded");
    if (!libc_has_one_thread)
        dlerror();
}

/* The kernel also knows the threads that libc has started for itself. */
static bool is_alone_with_monitor(void)
{
    if (!hd_process_owns_segment() || hd_thread_count() != 1 || !hd_monitor_is_running())
        return false;
    const nlink_t links_of_a_folder = 2, threads = 2;
    int kept_errno = errno;
    struct stat tasks;
    bool is_alone =
        stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == links_of_a_folder + threads;
    errno = kept_errno;
    return is_alone;
}

pid_t hd_system_fork(pid_t (*libc_fork)(void))
{
    if (!libc_has_one_thread || !is_alone_with_monitor())
        return libc_fork();
    *libc_has_one_thread = true;
    pid_t result = libc_fork();
    *libc_has_one_thread = false;
    return result;
}
