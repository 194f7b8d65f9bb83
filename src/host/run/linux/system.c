#include "host/run/system.h"
#include "core/os/task.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

const hd_system_ways hd_system = {
    .preload_variable = "LD_PRELOAD",
    .search_variable = "LD_LIBRARY_PATH",
    .debugger = "gdb",
    .asking_debugger = {"heddle", "debug", "--attach"},
    .telling_debugger = {"gdb", "-nx", "-batch", "-ex", "backtrace full 40", "-p"},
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

/* glibc has closefrom only from 2.34 on. The descriptors that are open lie within the kernel's
 * table. */
void hd_close_from(int first)
{
    for (int file = first, end = (int)hd_os_descriptor_slots(); file < end; file++)
        close(file);
}

/* The kernel gives its first namespaces these numbers (include/linux/proc_ns.h). All others lie
 * inside them. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

hd_namespaces hd_own_namespaces(void)
{
    hd_namespaces here = {.pid_namespace = inode_of("/proc/self/ns/pid"),
                          .user_namespace = inode_of("/proc/self/ns/user")};
    g_autofree char *boot_id = NULL;
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL))
        g_strlcpy(here.boot_id, g_strstrip(boot_id), sizeof here.boot_id);
    return here;
}

bool hd_namespaces_are_in_sight(const hd_namespaces *there)
{
    hd_namespaces here = hd_own_namespaces();
    return *here.boot_id && strcmp(here.boot_id, there->boot_id) == 0 &&
           (here.pid_namespace == there->pid_namespace ||
            here.pid_namespace == FIRST_PID_NAMESPACE) &&
           (here.user_namespace == there->user_namespace ||
            here.user_namespace == FIRST_USER_NAMESPACE);
}
