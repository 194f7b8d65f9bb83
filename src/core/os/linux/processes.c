#include "core/os/processes.h"

#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/syscall.h"
#include "core/os/memory.h"
#include "core/os/task.h"

#include <string.h>

#define ENVIRONMENT_BYTES (2 << 20)

/* Places in the file "stat", counted from 1 as in proc(5). */
enum {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_THREADS = 20,
    FIELD_START = 22
};

static int read_about(int pid, const char *what, char *text, size_t capacity)
{
    char path[64];
    hd_string_builder builder = hd_string_builder_start(path, sizeof path);
    hd_append(&builder, "/proc/");
    hd_append_decimal(&builder, (uint64_t)pid);
    hd_append(&builder, what);
    return hd_file_read_text(path, text, capacity);
}

/* The /proc of an outer PID namespace has other ids than `kill` takes. */
static bool proc_is_own(void)
{
    char text[16];
    const char *next = text;
    return hd_file_read_text("/proc/self/stat", text, sizeof text) > 0 &&
           (int)hd_read_number(&next, 10) == hd_os_pid();
}

static uint64_t field_of(const char *state, int field)
{
    for (int at = FIELD_STATE; at < field && *state; state++)
        at += *state == ' ';
    return hd_read_number(&state, 10);
}

static void copy_name(char *name, size_t capacity, const char *text)
{
    hd_string_builder builder = hd_string_builder_start(name, capacity);
    hd_append(&builder, text);
}

static bool read_process(int pid, hd_other_process *process)
{
    char text[1024];
    if (read_about(pid, "/stat", text, sizeof text) <= 0)
        return false;
    char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || !name_end[1])
        return false;
    const char *state = name_end + 2;
    /* The state is that of the first thread, which the others may outlive. */
    if ((*state == 'Z' || *state == 'X') && field_of(state, FIELD_THREADS) <= 1)
        return false;
    *process = (hd_other_process){.pid = pid,
                                  .parent = (int)field_of(state, FIELD_PARENT),
                                  .birth = field_of(state, FIELD_START)};
    *name_end = '\0';
    copy_name(process->name, sizeof process->name, name + 1);
    return true;
}

bool hd_os_find_process(int pid, hd_other_process *process)
{
    if (!proc_is_own() || !read_process(pid, process))
        return false;
    char text[1024];
    if (read_about(pid, "/cmdline", text, sizeof text) > 0)
        copy_name(process->program, sizeof process->program, hd_file_name(text));
    return true;
}

typedef struct {
    void (*visit)(const hd_other_process *process, void *context);
    void *context;
} process_walk;

static void visit_entry(const char *name, void *context)
{
    const process_walk *walk = context;
    hd_other_process process;
    int pid = (int)hd_read_number(&name, 10);
    if (pid > 0 && read_process(pid, &process))
        walk->visit(&process, walk->context);
}

void hd_os_each_process(void (*visit)(const hd_other_process *process, void *context),
                        void *context)
{
    if (proc_is_own())
        hd_folder_each("/proc", visit_entry, &(process_walk){visit, context});
}

bool hd_os_process_has_variable(int pid, const char *name, const char *value)
{
    char *text = hd_os_map(ENVIRONMENT_BYTES);
    if (!text)
        return false;
    int size = read_about(pid, "/environ", text, ENVIRONMENT_BYTES);
    size_t length = strlen(name);
    bool found = false;
    for (int at = 0; at < size && !found; at += (int)strlen(text + at) + 1)
        found = strncmp(text + at, name, length) == 0 && text[at + length] == '=' &&
                strcmp(text + at + length + 1, value) == 0;
    hd_os_unmap(text, ENVIRONMENT_BYTES);
    return found;
}

bool hd_os_process_lives(const hd_other_process *process)
{
    hd_other_process now;
    return read_process(process->pid, &now) && now.birth == process->birth;
}

bool hd_os_signal_other(const hd_other_process *process, int signal)
{
    return hd_os_process_lives(process) && HD_SYSCALL(kill, process->pid, signal) == 0;
}
