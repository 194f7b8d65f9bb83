#include "core/os/processes.h"

#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/proc.h"
#include "core/os/linux/syscall.h"
#include "core/os/task.h"

#include <errno.h>
#include <string.h>

/* As hd_os_read_process_texts. The other errors are those of a process that has ended or is another
 * user's. */
static int read_about(int pid, const char *what, char *text, size_t capacity)
{
    int size = hd_proc_read(HD_PROC_PROCESS, pid, what, text, capacity);
    if (size == -EIO || size == -ENOMEM || size == -EMFILE || size == -ENFILE)
        return -1;
    return size < 0 ? 0 : size;
}

bool hd_os_process_ids_are_own(void)
{
    char text[16];
    const char *next = text;
    return hd_file_read_text("/proc/self/stat", text, sizeof text) > 0 &&
           (int)hd_read_number(&next, 10) == hd_os_pid();
}

/* 1 for a process that lives, else as read_about. */
static int read_process(int pid, hd_other_process *process)
{
    char text[1024];
    int size = read_about(pid, "stat", text, sizeof text);
    if (size <= 0)
        return size;
    char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || !name_end[1])
        return 0;
    char state = *hd_stat_text(text, HD_STAT_STATE);
    /* The state is that of the first thread, which the others may outlive. */
    if ((state == 'Z' || state == 'X') && hd_stat_number(text, HD_STAT_THREADS) <= 1)
        return 0;
    *process = (hd_other_process){.pid = pid,
                                  .parent = (int)hd_stat_number(text, HD_STAT_PARENT),
                                  .birth = hd_stat_number(text, HD_STAT_START)};
    *name_end = '\0';
    hd_format_into(process->name, sizeof process->name, "%s", name + 1);
    return 1;
}

bool hd_os_find_process(int pid, hd_other_process *process)
{
    if (!hd_os_process_ids_are_own() || read_process(pid, process) <= 0)
        return false;
    char text[1024];
    if (read_about(pid, "cmdline", text, sizeof text) > 0)
        hd_format_into(process->program, sizeof process->program, "%s", hd_file_name(text));
    return true;
}

typedef struct {
    void (*visit)(const hd_other_process *process, void *context);
    void *context;
    bool is_whole;
} process_walk;

static void visit_entry(const char *name, void *context)
{
    process_walk *walk = context;
    hd_other_process process;
    int pid = (int)hd_read_number(&name, 10), lives = pid > 0 ? read_process(pid, &process) : 0;
    walk->is_whole &= lives >= 0;
    if (lives > 0)
        walk->visit(&process, walk->context);
}

bool hd_os_each_process(void (*visit)(const hd_other_process *process, void *context),
                        void *context)
{
    process_walk walk = {visit, context, true};
    return hd_folder_each("/proc", visit_entry, &walk) == 0 && walk.is_whole;
}

int hd_os_read_process_texts(int pid, hd_process_texts which, char texts[HD_PROCESS_TEXTS_BYTES])
{
    return read_about(pid, which == HD_ARGUMENTS ? "cmdline" : "environ", texts,
                      HD_PROCESS_TEXTS_BYTES);
}

bool hd_os_process_lives(const hd_other_process *process)
{
    hd_other_process now;
    return read_process(process->pid, &now) > 0 && now.birth == process->birth;
}

bool hd_os_signal_other(const hd_other_process *process, int signal)
{
    return hd_os_process_lives(process) && HD_SYSCALL(kill, process->pid, signal) == 0;
}

bool hd_os_task_is_counted(int pid, int tid)
{
    return tid > 0 && HD_SYSCALL(tgkill, pid, tid, 0) == 0;
}
