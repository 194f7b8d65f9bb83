#include "host/attach/read/process.h"

#include "core/os/linux/proc.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char *hd_process_file(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

int64_t hd_process_number(pid_t pid, const char *field)
{
    g_autofree char *status = hd_process_file(pid, "status");
    g_autofree char *label = g_strdup_printf("\n%s:", field);
    const char *line = status ? strstr(status, label) : NULL;
    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) : -1;
}

char hd_process_state(pid_t pid)
{
    g_autofree char *stat = hd_process_file(pid, "stat");
    return *hd_stat_text(stat ? stat : "", HD_STAT_STATE);
}

char *hd_process_program(pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (path && g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    if (path)
        return g_path_get_basename(path);
    char *name = hd_process_file(pid, "comm");
    return name ? g_strchomp(name) : g_strdup("");
}

GArray *hd_process_threads(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(threads, &(pid_t){(pid_t)strtol(name, NULL, 10)}, 1);
    /* Only the main thread stays listed after its end. */
    if (threads->len > 0 && hd_process_state(g_array_index(threads, pid_t, 0)) == 'Z')
        g_array_remove_index(threads, 0);
    return threads;
}

bool hd_process_is_dead(pid_t pid, int *signal)
{
    *signal = 0;
    g_autofree char *stat = hd_process_file(pid, "stat");
    if (!stat || *hd_stat_text(stat, HD_STAT_STATE) != 'Z')
        return kill(pid, 0) != 0 && errno == ESRCH;
    int status = (int)hd_stat_number(stat, HD_STAT_WAIT_STATUS);
    *signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    /* Without a signal, the main thread may have ended alone. Traced threads stay listed. */
    g_autoptr(GArray) others = hd_process_threads(pid);
    for (guint i = 0; !*signal && i < others->len; i++) {
        if (hd_process_state(g_array_index(others, pid_t, i)) != 'Z')
            return false;
    }
    return true;
}

static const char *look_up(const char *name, void *environment)
{
    return g_environ_getenv(environment, name);
}

bool hd_placement_in(char **environment, hd_placement *placement)
{
    return hd_placement_find(look_up, environment, placement);
}

bool hd_process_placement(pid_t pid, hd_placement *placement)
{
    g_auto(GStrv) environment = hd_process_words(pid, HD_ENVIRONMENT);
    return hd_placement_in(environment, placement);
}
