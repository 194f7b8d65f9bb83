#include "host/debug/front_ends.h"

#include "core/base/string_builder.h"
#include "host/debug/panes.h"
#include "host/util/values.h"
#include "host/util/word_lists.h"

#include <string.h>
#include <unistd.h>

#define MOST_WINDOWS 32

typedef struct {
    hd_debug_target *target;
    hd_front_end front_end;
    char **script;
    GPtrArray *processes;
} opening;

static bool uses_panes(hd_front_end front_end)
{
    return front_end < HD_FRONT_XTERM;
}

static bool require(const char *program, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path || hd_fail(error, "cannot find %s.\nInstall it, or put it in PATH.", program);
}

bool hd_front_end_check(hd_front_end front_end, const char *gdb, GError **error)
{
    g_auto(GStrv) names = g_strsplit(HD_FRONT_ENDS, "|", -1);
    const char *display = g_getenv("DISPLAY");
    if (!uses_panes(front_end) && !(display && *display))
        return hd_fail(error,
                       "%s needs an X display, and DISPLAY is not set.\nLog in with `ssh -X`, or "
                       "use --with tui, which needs none.",
                       names[front_end]);
    if ((front_end != HD_FRONT_TUI && !require(names[front_end], error)) ||
        (front_end != HD_FRONT_LLDB && !require(gdb, error)) ||
        (uses_panes(front_end) && !require("tmux", error)))
        return false;
    return !uses_panes(front_end) || g_getenv("TMUX") || isatty(STDIN_FILENO) ||
           hd_fail(error, "--with %s needs a terminal.\nIn a script, use --batch -ex COMMAND.",
                   names[front_end]);
}

static GStrv debugger_words(const opening *self, pid_t pid)
{
    const char *gdb = self->target->options.gdb;
    bool is_lldb = self->front_end == HD_FRONT_LLDB;
    const char *run = is_lldb ? "-o" : "-ex";
    g_autofree char *number = g_strdup_printf("%d", pid);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (self->front_end == HD_FRONT_CGDB)
        HD_ADD_WORDS(words, "cgdb", "-d", gdb, "--", "-q", NULL);
    else if (is_lldb)
        g_strv_builder_add(words, "lldb");
    else
        HD_ADD_WORDS(words, gdb, "-q", self->front_end == HD_FRONT_TUI ? "-tui" : NULL, NULL);
    if (!is_lldb)
        HD_ADD_WORDS(words, "-iex", "set pagination off", NULL);
    HD_ADD_WORDS(words, "-p", number, NULL);
    if (self->target->job)
        HD_ADD_WORDS(words, run, is_lldb ? "tbreak main" : "tbreak -qualified main", run,
                     "continue", NULL);
    for (char **line = self->script; *line; line++)
        HD_ADD_WORDS(words, run, *line, NULL);
    return g_strv_builder_end(words);
}

/* ssh and srun give the other host a terminal only when asked. */
static GStrv on_its_host(const opening *self, const hd_rank_process *process)
{
    const hd_remote_shell *own = &self->target->ranks->shell;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (process->host) {
        hd_add_word_list(builder, (const char **)own->words);
        if (own->is_srun || strcmp(hd_file_name(own->words[0]), "ssh") == 0)
            g_strv_builder_add(builder, own->is_srun ? "--pty" : "-t");
    }
    g_auto(GStrv) shell = g_strv_builder_end(builder);
    g_auto(GStrv) words = debugger_words(self, process->pid);
    return hd_remote_command(&(hd_remote_shell){shell, own->is_srun}, process->host,
                             (const char *const *)words);
}

static GStrv window_words(const opening *self, const char *title, char **debugger)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (self->front_end == HD_FRONT_XTERM) {
        HD_ADD_WORDS(words, "xterm", "-T", title, "-e", NULL);
        hd_add_word_list(words, (const char **)debugger);
        return g_strv_builder_end(words);
    }
    /* ddd gives this text to a shell. */
    g_autofree char *line = hd_shell_words(debugger);
    HD_ADD_WORDS(words, "ddd", "--gdb", "--debugger", line, "-title", title, "-xrm",
                 "Ddd*startupTips: off", "-xrm", "Ddd*splashScreen: off", NULL);
    return g_strv_builder_end(words);
}

/* False once all have closed. */
static bool any_open(const GPtrArray *windows, int *failure)
{
    bool any = false;
    for (guint i = 0; i < windows->len; i++) {
        const hd_helper *window = g_ptr_array_index(windows, i);
        any |= window->status < 0;
        *failure = MAX(*failure, window->status);
    }
    return any;
}

static bool show_windows(const opening *self, GPtrArray *titles, GPtrArray *commands,
                         GError **error)
{
    g_autoptr(GPtrArray) windows = g_ptr_array_new_with_free_func((GDestroyNotify)hd_helper_free);
    hd_subprocess_plan plan = {.streams = {HD_STREAM_OWN, HD_STREAM_OWN, HD_STREAM_OWN},
                               HD_IN_BACKGROUND};
    for (guint i = 0; i < commands->len; i++) {
        g_auto(GStrv) words = window_words(self, titles->pdata[i], commands->pdata[i]);
        hd_helper *window = hd_helper_start(words, &plan, error);
        if (!window)
            return false;
        g_ptr_array_add(windows, window);
    }
    int failure = 0;
    hd_debug_target *target = self->target;
    while (any_open(windows, &failure) && !hd_debug_target_is_over(target))
        hd_debug_target_idle(target);
    /* A window that is asked to close takes its debugger with it. */
    for (guint i = 0; i < windows->len; i++)
        hd_helper_signal(windows->pdata[i], SIGTERM);
    for (int waits = 0; any_open(windows, &(int){0}) && waits < 60; waits++)
        hd_handle_events(50);
    return failure == 0 || hd_fail(error,
                                   "a debugger's window failed with status %d.\nSee whether "
                                   "`xterm` opens on the display %s.",
                                   failure, g_getenv("DISPLAY"));
}

static void take_process(const hd_rank_process *process, void *context)
{
    hd_rank_processes_add(((opening *)context)->processes, process->rank, process->pid,
                          process->host);
}

static bool open_debuggers(const opening *self, GError **error)
{
    if (self->processes->len > MOST_WINDOWS)
        return hd_fail(error, "--with opens at most %d debuggers.\nChoose some with --ranks.",
                       MOST_WINDOWS);
    hd_rank_processes_sort(self->processes);
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; i < self->processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(self->processes, i);
        g_ptr_array_add(titles, g_strdup_printf("rank %d", process->rank));
        g_ptr_array_add(commands, on_its_host(self, process));
    }
    return uses_panes(self->front_end) ? hd_show_panes(self->target, titles, commands, error)
                                       : show_windows(self, titles, commands, error);
}

int hd_debug_with(hd_debug_target *target, hd_front_end front_end, char **script)
{
    g_autoptr(GPtrArray) processes = hd_rank_processes_new();
    opening self = {target, front_end, script, processes};
    g_autoptr(GError) error = NULL;
    if (!hd_debug_target_gather(target, take_process, &self) || !open_debuggers(&self, &error))
        hd_debug_target_give_up(target);
    if (error)
        hd_say("%s", error->message);
    /* A debugger may have ended before it let its rank go. */
    for (guint i = 0; target->job && !hd_debug_target_is_over(target) && i < processes->len; i++)
        hd_held_job_release(target->job, HD_RANK_PROCESS(processes, i));
    return hd_debug_target_finish(target);
}

static void tell_process(const hd_rank_process *process, G_GNUC_UNUSED void *context)
{
    hd_say("rank %d waits as process %d on %s: gdb -p %d", process->rank, process->pid,
           process->host ? process->host : g_get_host_name(), process->pid);
}

int hd_debug_wait(hd_debug_target *target)
{
    if (!hd_debug_target_gather(target, tell_process, NULL))
        hd_debug_target_give_up(target);
    while (!hd_debug_target_is_over(target)) {
        for (const hd_rank_process *process; (process = hd_debug_target_next(target));)
            tell_process(process, NULL);
        hd_debug_target_idle(target);
    }
    return hd_debug_target_finish(target);
}
