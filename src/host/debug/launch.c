#include "host/debug/launch.h"

#include "core/base/string_builder.h"
#include "core/format/hold.h"
#include "core/format/options.h"
#include "host/attach/find/local_ranks.h"
#include "host/run/environment.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define LONGEST_NOTE 8192
#define LAUNCHER_GRACE_US (3 * G_TIME_SPAN_SECOND)
#define KILL_ROUNDS 100

static void add_held(hd_held_job *job, const char *fields)
{
    g_auto(GStrv) words = g_strsplit_set(fields, " \r", -1);
    guint64 numbers[3];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (!words[i] || !g_ascii_string_to_unsigned(words[i], 10, 0, INT32_MAX, &numbers[i], NULL))
            return;
    }
    const char *host = words[3];
    /* A remote shell would take a name with a leading dash for an option. */
    if (!host || host[0] == '-' || numbers[2] == 0)
        return;
    job->held->size = MAX(job->held->size, (int32_t)numbers[1]);
    hd_rank_processes_add(job->held->processes, (int32_t)numbers[0], (pid_t)numbers[2],
                          strcmp(host, g_get_host_name()) == 0 ? NULL : host);
}

/* Moves all but the notes to the job's stderr. What may be the start of a note stays. */
static void take_notes(hd_held_job *job, hd_inlet *inlet)
{
    g_autofree char *mark = g_strconcat(HD_HOLD_MARK, job->notes, " ", NULL);
    const char *next = inlet->text->str, *end = next + inlet->text->len;
    while (next < end) {
        size_t rest = (size_t)(end - next);
        bool marked = memcmp(next, mark, MIN(rest, strlen(mark))) == 0;
        const char *line_end = marked ? memchr(next, '\n', rest) : NULL;
        if (marked && !line_end && rest < LONGEST_NOTE && inlet->file >= 0)
            break;
        if (line_end && line_end >= next + strlen(mark)) {
            next += strlen(mark);
            g_autofree char *fields = g_strndup(next, (size_t)(line_end - next));
            add_held(job, fields);
            next = line_end + 1;
            continue;
        }
        const char *stop = memchr(next + 1, mark[0], rest - 1);
        stop = stop ? stop : end;
        g_string_append_len(job->output[1], next, stop - next);
        next = stop;
    }
    g_string_erase(inlet->text, 0, next - inlet->text->str);
}

static void take_input(void *owner)
{
    hd_held_job *job = owner;
    GString *out = job->streams[0]->text;
    g_string_append_len(job->output[0], out->str, (gssize)out->len);
    g_string_truncate(out, 0);
    take_notes(job, job->streams[1]);
    take_notes(job, job->note_pipe);
    for (int i = 0; job->muted && i < 2; i++)
        g_string_truncate(job->output[i], 0);
}

static bool names_launcher(char **command)
{
    while (*command && !hd_program_is_launcher(hd_file_name(*command)))
        command++;
    return *command;
}

static GStrv holding_environment(const hd_job_plan *plan, const char *notes)
{
    GStrv environment = g_get_environ();
    hd_preload(&environment, HD_HOLD_LIBRARY);
    g_autofree char *ranks = plan->chosen ? hd_rank_set_format(plan->chosen) : g_strdup("0-");
    hd_environment_set(&environment, HD_HOLD_RANKS, ranks);
    hd_environment_set(&environment, HD_HOLD_NOTES, notes);
    hd_environment_set(&environment, HD_HOLD_PROGRAM,
                       plan->program ? hd_file_name(plan->program) : NULL);
    hd_environment_set(&environment, HD_HOLD_ALONE, names_launcher(plan->command) ? NULL : "1");
    hd_environment_set(&environment, HD_HOLD_LABELS, plan->labels ? "1" : NULL);
    /* The sign for a launcher to carry heddle's variables to other hosts. */
    return g_environ_setenv(environment, HD_VARIABLE_RUN_ID, "0", FALSE);
}

static bool open_notes(hd_held_job *job, GError **error)
{
    /* Open for writing too, so that the pipe does not end after each note. */
    int notes = mkfifo(job->notes, 0600) == 0 ? open(job->notes, O_RDWR | O_CLOEXEC) : -1;
    if (notes < 0)
        return hd_fail(error, "cannot make the pipe %s: %s.\nSet TMPDIR to a local folder.",
                       job->notes, g_strerror(errno));
    job->note_pipe = hd_inlet_new(notes, take_input, job);
    return true;
}

static bool start_launcher(hd_held_job *job, const hd_job_plan *plan, GError **error)
{
    int input = plan->input < 0               ? HD_STREAM_PIPE
                : plan->input == STDIN_FILENO ? HD_STREAM_OWN
                                              : plan->input;
    g_auto(GStrv) environment = holding_environment(plan, job->notes);
    hd_subprocess_plan launcher = {.environment = environment,
                                   .streams = {input, HD_STREAM_PIPE, HD_STREAM_PIPE},
                                   .fixed_addresses = !plan->random_addresses,
                                   HD_IN_BACKGROUND};
    /* Ranks whose launcher has gone become heddle's children, and can still be found and ended. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!(job->launcher = hd_helper_start(plan->command, &launcher, error)))
        return false;
    job->feed = job->launcher->pipes[0];
    if (job->feed >= 0)
        g_unix_set_fd_nonblocking(job->feed, TRUE, NULL);
    job->streams[0] = hd_inlet_new(job->launcher->pipes[1], take_input, job);
    job->streams[1] = hd_inlet_new(job->launcher->pipes[2], take_input, job);
    return true;
}

hd_held_job *hd_held_job_start(const hd_job_plan *plan, GError **error)
{
    g_autofree char *made = hd_preload_check(HD_HOLD_LIBRARY, error)
                                ? g_dir_make_tmp("heddle-debug-XXXXXX", error)
                                : NULL;
    if (!made)
        return NULL;
    hd_held_job *job = g_new(hd_held_job, 1);
    *job = (hd_held_job){.folder = g_canonicalize_filename(made, NULL),
                         .held = hd_ranks_new(),
                         .feed = -1,
                         .output = {g_string_new(NULL), g_string_new(NULL)}};
    job->notes = g_build_filename(job->folder, "notes", NULL);
    if (!open_notes(job, error) || !start_launcher(job, plan, error))
        g_clear_pointer(&job, hd_held_job_free);
    return job;
}

bool hd_held_job_find_remote_shell(hd_held_job *job, const char *wanted, GError **error)
{
    if (job->held->shell.words)
        return true;
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(GArray) family = hd_pid_tree_below(tree, job->launcher->pid);
    for (guint i = 0; i < family->len && !job->held->starter; i++) {
        if (hd_process_is_launcher(g_array_index(family, pid_t, i)))
            job->held->starter = g_array_index(family, pid_t, i);
    }
    g_autoptr(hd_variables) variables = hd_variables_new();
    return hd_remote_shell_choose(&job->held->shell, job->held->starter, wanted, tree, variables,
                                  error);
}

void hd_held_job_release(const hd_held_job *job, const hd_rank_process *process)
{
    if (!process->host) {
        kill(process->pid, HD_HOLD_RELEASE_SIGNAL);
        return;
    }
    g_autofree char *pid = g_strdup_printf("%d", process->pid);
    const char *words[] = {"sh", "-c", "kill \"$@\"", "sh", HD_HOLD_RELEASE_OPTION, pid, NULL};
    g_auto(GStrv) command = hd_remote_command(&job->held->shell, process->host, words);
    hd_subprocess_plan plan = {.streams = {HD_STREAM_NULL, HD_STREAM_OWN, HD_STREAM_OWN}};
    hd_subprocess_start(command, &plan, &(hd_subprocess){0}, NULL); /* hd_held_job_free reaps it. */
}

bool hd_held_job_feed(hd_held_job *job, const char *text, GError **error)
{
    if (job->feed < 0)
        return hd_fail(error, "the job's stdin is closed, or comes from elsewhere.\n"
                              "It comes from --stdin if given, and with --batch from heddle's.");
    if (text)
        return hd_write_all(job->feed, text, strlen(text)) ||
               hd_fail(error, "the job does not take more input.\nLet rank 0 read first, or give "
                              "long input with --stdin FILE.");
    close(job->feed);
    job->feed = -1;
    return true;
}

void hd_held_job_drain(hd_held_job *job)
{
    hd_inlet_drain(job->streams[0]);
    hd_inlet_drain(job->streams[1]);
}

/* The launcher, its orphans and gdb are all heddle's children. False if none lives. */
static bool kill_children(void)
{
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(GArray) children = hd_pid_tree_children(tree, getpid());
    bool any = false;
    for (guint i = 0; i < children->len; i++)
        any |= kill(g_array_index(children, pid_t, i), SIGKILL) == 0;
    return any;
}

void hd_held_job_end(hd_held_job *job)
{
    job->muted = true;
    /* The whole group, since the launcher may be below a script. */
    if (job->launcher->status < 0)
        kill(-job->launcher->pid, SIGTERM);
    hd_helper_await(job->launcher, LAUNCHER_GRACE_US);
    for (int round = 0; round < KILL_ROUNDS && kill_children(); round++) {
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
        hd_handle_events(0);
    }
}

void hd_held_job_free(hd_held_job *job)
{
    if (!job)
        return;
    hd_helper_free(job->launcher);
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    hd_inlet_free(job->note_pipe);
    for (int i = 0; i < 2; i++) {
        hd_inlet_free(job->streams[i]);
        g_string_free(job->output[i], TRUE);
    }
    if (job->feed >= 0)
        close(job->feed);
    hd_ranks_free(job->held);
    g_remove(job->notes);
    g_rmdir(job->folder);
    g_free(job->notes);
    g_free(job->folder);
    g_free(job);
}
