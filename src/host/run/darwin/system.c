#include "host/run/system.h"

#include <crt_externs.h>
#include <string.h>
#include <sys/event.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

const hd_system_ways hd_system = {
    .preload_variable = "DYLD_INSERT_LIBRARIES",
    .debugger = "lldb",
    .asking_debugger = {"lldb", "-p"},
    .telling_debugger = {"lldb", "--no-lldbinit", "--batch", "-o",
                         "thread backtrace --count 40 all", "-p"},
};

static int take_pending(const sigset_t *signals)
{
    sigset_t pending;
    sigpending(&pending);
    pending &= *signals;
    int signal;
    return pending && sigwait(&pending, &signal) == 0 ? signal : -1;
}

/* There is no sigtimedwait. A queue also hears of SIGCHLD, which is dropped even while blocked. */
int hd_await_signal(const sigset_t *signals, long patience_ns, siginfo_t *info)
{
    int queue = kqueue();
    struct kevent event;
    for (int signal = 1; signal < NSIG; signal++) {
        EV_SET(&event, signal, EVFILT_SIGNAL, EV_ADD, 0, 0, NULL);
        if (sigismember(signals, signal))
            kevent(queue, &event, 1, NULL, 0, NULL);
    }
    int taken = take_pending(signals);
    if (taken < 0 &&
        kevent(queue, NULL, 0, &event, 1, &(struct timespec){.tv_nsec = patience_ns}) > 0)
        taken = event.ident == SIGCHLD ? SIGCHLD : take_pending(signals);
    close(queue);
    /* The sender is not told, so the signals of a failed write are taken for heddle's own. */
    if (info)
        *info = (siginfo_t){.si_signo = taken,
                            .si_pid = taken == SIGPIPE || taken == SIGXFSZ ? getpid() : 0};
    return taken;
}

void hd_pass_signal(pid_t pid, const siginfo_t *info)
{
    kill(pid, info->si_signo);
}

bool hd_signal_queues(G_GNUC_UNUSED int signal)
{
    return false;
}

void hd_forbid_core_dump(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

/* Threads have 512 kB here, whatever the limit on the stack is. */
void hd_set_thread_stack_size(G_GNUC_UNUSED size_t bytes)
{
}

void hd_exec(char **command, char **environment)
{
    *_NSGetEnviron() = environment;
    execvp(command[0], command);
}

void hd_close_from(int first)
{
    for (int file = first, limit = getdtablesize(); file < limit; file++)
        close(file);
}

hd_namespaces hd_own_namespaces(void)
{
    hd_namespaces here = {0};
    size_t size = sizeof here.boot_id - 1;
    if (sysctlbyname("kern.bootsessionuuid", here.boot_id, &size, NULL, 0) != 0)
        *here.boot_id = '\0';
    return here;
}

bool hd_namespaces_are_in_sight(const hd_namespaces *there)
{
    hd_namespaces here = hd_own_namespaces();
    return *here.boot_id && strcmp(here.boot_id, there->boot_id) == 0;
}
