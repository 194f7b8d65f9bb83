#include "host/run/system.h"

#include "core/os/ticker.h"
#include "host/run/linux/first_death.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

const hd_system_ways hd_system = {
    .preload_variable = "LD_PRELOAD",
    .search_variable = "LD_LIBRARY_PATH",
    .kernel_calls_library = "libheddle-kernel-calls.so",
    .ticks_see_kernel = hd_coarse_clock_sees_kernel,
    .debugger = "gdb",
    .asking_debugger = {"heddle", "debug", "--attach"},
    .telling_debugger = {"gdb", "-nx", "-batch", "-ex", "backtrace full 40", "-p"},
    .watch_deaths = hd_first_death_watch,
    .first_death = hd_first_death,
};

int hd_await_signal(const sigset_t *signals, long patience_ns, siginfo_t *info)
{
    return sigtimedwait(signals, info, &(struct timespec){.tv_nsec = patience_ns});
}

void hd_pass_signal(pid_t pid, const siginfo_t *info)
{
    if (info->si_code != SI_QUEUE || sigqueue(pid, info->si_signo, info->si_value) != 0)
        kill(pid, info->si_signo);
}

bool hd_signal_queues(int signal)
{
    return signal >= SIGRTMIN;
}

/* A core that is piped to a program, as by systemd, ignores RLIMIT_CORE. */
void hd_forbid_core_dump(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

void hd_set_thread_stack_size(size_t bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

void hd_exec(char **command, char **environment)
{
    execvpe(command[0], command, environment);
}

void hd_close_from(int first)
{
    closefrom(first);
}

static char *read_about(pid_t pid, const char *what, gsize *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, what);
    char *text;
    return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

pid_t hd_parent_of(pid_t pid)
{
    g_autofree char *status = read_about(pid, "status", NULL);
    const char *label = status ? strstr(status, "\nPPid:") : NULL;
    return label ? (pid_t)g_ascii_strtoll(label + strlen("\nPPid:"), NULL, 10) : 0;
}

char *hd_arguments_of(pid_t pid, gsize *size)
{
    return read_about(pid, "cmdline", size);
}
