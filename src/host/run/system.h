/* What the commands need of the system. Each system's folder has its own. */
#pragma once

#include "core/job/snapshot_request.h"

#include <glib.h>
#include <signal.h>
#include <sys/types.h>

typedef struct {
    const char *preload_variable;
    const char *search_variable; /* NULL unless a path with a space must be found through it */
    const char *debugger;
    /* Words to which a process id is added. The first word "heddle" stands for this one. */
    const char *asking_debugger[4], *telling_debugger[8];
} hd_system_ways;
extern const hd_system_ways hd_system;

static inline sigset_t hd_signal_set(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/* Takes one of these blocked signals; negative if none comes within `patience_ns`, which is under
 * a second. `info` may be NULL. */
int hd_await_signal(const sigset_t *signals, long patience_ns, siginfo_t *info);

/* Sends a signal that was taken, with the value that it carried. */
void hd_pass_signal(pid_t pid, const siginfo_t *info);

/* Whether this signal is delivered as often as it is sent, even while it is blocked. */
bool hd_signal_queues(int signal);

void hd_forbid_core_dump(void);

/* For threads that are started from now on with no size of their own. */
void hd_set_thread_stack_size(size_t bytes);

/* As execvp, with an environment. */
void hd_exec(char **command, char **environment);
void hd_close_from(int first);

/* Where a process runs. A host's name says little: containers have their own, and two hosts may
 * share one. */
#define HD_BOOT_ID_BYTES 40
typedef struct {
    char boot_id[HD_BOOT_ID_BYTES];         /* of the running kernel; empty if it is not known */
    uint64_t pid_namespace, user_namespace; /* 0 where the system has none */
} hd_namespaces;

hd_namespaces hd_own_namespaces(void);

/* Would hd_os_find_by_variable find any of this user's processes that run there? */
bool hd_namespaces_are_in_sight(const hd_namespaces *there);
