#include "host/debug/gdb/helper.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_DRAINED_READS 64

static void note_end(G_GNUC_UNUSED GPid pid, int status, void *data)
{
    hd_helper *process = data;
    process->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

hd_helper *hd_helper_start(char **command, const hd_subprocess_plan *plan, GError **error)
{
    hd_subprocess started;
    if (!hd_subprocess_start(command, plan, &started, error))
        return NULL;
    hd_helper *process = g_new(hd_helper, 1);
    *process =
        (hd_helper){started.pid, -1, .watch = g_child_watch_add(started.pid, note_end, process)};
    memcpy(process->pipes, started.pipes, sizeof started.pipes);
    return process;
}

void hd_helper_signal(const hd_helper *process, int signal)
{
    if (process->status < 0)
        kill(process->pid, signal);
}

void hd_helper_await(const hd_helper *process, int64_t patience_us)
{
    int64_t deadline = g_get_monotonic_time() + patience_us;
    while (process->status < 0 && g_get_monotonic_time() < deadline)
        hd_handle_events(20);
}

void hd_helper_free(hd_helper *process)
{
    if (process && process->status < 0) {
        g_source_remove(process->watch);
        hd_subprocess_kill(process->pid);
    }
    g_free(process);
}

static gboolean wake(G_GNUC_UNUSED void *data)
{
    return G_SOURCE_CONTINUE;
}

void hd_handle_events(int milliseconds)
{
    guint timer = g_timeout_add((guint)milliseconds, wake, NULL);
    g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
}

static void close_inlet(hd_inlet *inlet)
{
    g_source_remove(inlet->watch);
    close(inlet->file);
    inlet->file = -1;
}

static gboolean take_input(int file, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    hd_inlet *inlet = data;
    char bytes[65536];
    ssize_t count = read(file, bytes, sizeof bytes);
    if (count > 0)
        g_string_append_len(inlet->text, bytes, count);
    else if (count == 0 || (errno != EINTR && errno != EAGAIN))
        close_inlet(inlet);
    inlet->arrived(inlet->owner);
    return G_SOURCE_CONTINUE;
}

hd_inlet *hd_inlet_new(int file, void (*arrived)(void *owner), void *owner)
{
    hd_inlet *inlet = g_new(hd_inlet, 1);
    *inlet = (hd_inlet){file, g_unix_fd_add(file, G_IO_IN, take_input, inlet), g_string_new(NULL),
                        arrived, owner};
    return inlet;
}

void hd_inlet_drain(hd_inlet *inlet)
{
    for (int reads = 0; reads < MOST_DRAINED_READS; reads++) {
        if (poll(&(struct pollfd){inlet->file, POLLIN, 0}, 1, 0) <= 0)
            break;
        take_input(inlet->file, G_IO_IN, inlet);
    }
}

void hd_inlet_free(hd_inlet *inlet)
{
    if (!inlet)
        return;
    if (inlet->file >= 0)
        close_inlet(inlet);
    g_string_free(inlet->text, TRUE);
    g_free(inlet);
}

bool hd_write_all(int file, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(file, bytes, length);
        if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        length -= (size_t)MAX(written, 0);
    }
    return true;
}
