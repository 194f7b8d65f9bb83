#include "core/os/processes.h"

#include "core/os/darwin/calls.h"
#include "core/os/memory.h"

#include <libproc.h>
#include <signal.h>
#include <string.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <unistd.h>

#define PROCESSES_MAX 100000 /* no process id is greater */

bool hd_os_process_ids_are_own(void)
{
    return true;
}

/* The kernel tells this only of the user's own processes, and not of zombies. Its name for a
 * script is the interpreter's. */
bool hd_os_find_process(int pid, hd_other_process *process)
{
    HD_KEEP_ERRNO;
    struct proc_bsdinfo info;
    if (proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &info, sizeof info) != sizeof info ||
        info.pbi_status == SZOMB)
        return false;
    *process = (hd_other_process){.pid = pid,
                                  .parent = (int)info.pbi_ppid,
                                  .birth = info.pbi_start_tvsec * 1000000 + info.pbi_start_tvusec};
    memcpy(process->name, info.pbi_comm, sizeof info.pbi_comm);
    memcpy(process->program, info.pbi_comm, sizeof info.pbi_comm);
    return true;
}

bool hd_os_each_process(void (*visit)(const hd_other_process *process, void *context),
                        void *context)
{
    HD_KEEP_ERRNO;
    pid_t *pids = hd_os_map(PROCESSES_MAX * sizeof *pids);
    if (!pids)
        return false;
    int count = proc_listallpids(pids, PROCESSES_MAX * sizeof *pids);
    hd_other_process process;
    for (int i = 0; i < count; i++) {
        if (hd_os_find_process(pids[i], &process))
            visit(&process, context);
    }
    hd_os_unmap(pids, PROCESSES_MAX * sizeof *pids);
    return count > 0;
}

/* The kernel gives a count, the executable's path, padding, the arguments and the environment. */
int hd_os_read_process_texts(int pid, hd_process_texts which, char texts[HD_PROCESS_TEXTS_BYTES])
{
    HD_KEEP_ERRNO;
    int name[] = {CTL_KERN, KERN_PROCARGS2, pid}, count;
    size_t size = (size_t)sysconf(_SC_ARG_MAX);
    if (size >= HD_PROCESS_TEXTS_BYTES)
        return -1;
    if (sysctl(name, 3, texts, &size, NULL, 0) != 0 || size < sizeof count)
        return 0;
    texts[size] = '\0';
    memcpy(&count, texts, sizeof count);
    const char *first = strchr(texts + sizeof count, '\0'), *end = texts + size;
    while (first < end && !*first)
        first++;
    const char *next = first;
    for (; count > 0 && next < end; count--)
        next += strnlen(next, (size_t)(end - next - 1)) + 1;
    size = (size_t)(which == HD_ARGUMENTS ? next - first : end - next);
    memmove(texts, which == HD_ARGUMENTS ? first : next, size);
    texts[size] = '\0';
    return (int)size;
}

bool hd_os_process_lives(const hd_other_process *process)
{
    hd_other_process now;
    return hd_os_find_process(process->pid, &now) && now.birth == process->birth;
}

bool hd_os_signal_other(const hd_other_process *process, int signal)
{
    HD_KEEP_ERRNO;
    return hd_os_process_lives(process) && kill(process->pid, signal) == 0;
}

bool hd_os_task_is_counted(__attribute__((unused)) int pid, __attribute__((unused)) int tid)
{
    return false;
}
