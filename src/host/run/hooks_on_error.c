/* What `heddle run` does for a process that fails: it reports one that is held, starts the
 * debugger on it, and notes that its own rank was killed. */
#include "core/base/attributes.h"
#include "core/job/live.h"
#include "core/os/clock.h"
#include "host/fault/deaths.h"
#include "host/fault/read_snapshots.h"
#include "host/report/findings.h"
#include "host/run/environment.h"
#include "host/run/hooks.h"
#include "host/run/system.h"
#include "host/util/installation.h"
#include "host/util/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANSWER_PATIENCE_NS (700 * HD_MILLISECOND)

static bool is_mode(const hd_launch *launch, const char *mode)
{
    return g_strcmp0(launch->options[HD_OPTION_ON_ERROR], mode) == 0;
}

static bool wants_debugger(const hd_launch *launch)
{
    return is_mode(launch, "freeze") || is_mode(launch, "debug");
}

static bool check(hd_launch *launch, GError **error)
{
    g_autofree char *debugger = g_find_program_in_path(hd_system.debugger);
    return debugger || !is_mode(launch, "debug") ||
           hd_fail(error,
                   "--on-error debug needs %s, which is not on the PATH.\n"
                   "Install it, or use --on-error freeze with another debugger.",
                   hd_system.debugger);
}

static bool make_in(const char *folder, const char *name, bool is_folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int result = is_folder ? mkdir(path, 0700) : open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    if (result < 0 && errno != EEXIST)
        return hd_fail(error, "cannot make %s: %s.\nMake room, or choose another place with -o.",
                       path, g_strerror(errno));
    if (!is_folder)
        close(result);
    return true;
}

static bool prepare(hd_launch *launch, G_GNUC_UNUSED GError **error)
{
    bool holds = launch->is_rank && !launch->options[HD_OPTION_QUIET];
    hd_environment_set(&launch->environment, HD_VARIABLE_HOLD, holds ? "1" : NULL);
    return true;
}

static bool furnish(const hd_launch *launch, GError **error)
{
    return make_in(launch->folder, HD_FILE_REQUEST, false, error) &&
           make_in(launch->folder, HD_FILE_HELD, false, error) &&
           make_in(launch->folder, HD_FOLDER_ANSWERS, true, error) &&
           make_in(launch->folder, HD_FOLDER_HEARTBEATS, true, error);
}

static void print_death(const hd_launch *launch, hd_launch_tag tag, hd_held killed)
{
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(GPtrArray) snapshots =
        hd_process_snapshots_gather(launch->folder, launch->run.id, tag, job);
    hd_finding *finding =
        hd_explain_death(&(hd_deaths){job->paths, snapshots, launch->status, killed});
    if (!finding)
        return;
    hd_text text = hd_text_for(stderr);
    hd_print_finding_briefly(&text, finding);
    hd_text_newline(&text);
    hd_print_stack(&text, finding->stack);
    hd_finding_free(finding);
}

static GStrv debugger_command(const char *const *words, int pid)
{
    GPtrArray *command = g_ptr_array_new();
    for (; *words; words++)
        g_ptr_array_add(command,
                        strcmp(*words, "heddle") == 0 ? hd_own_executable() : g_strdup(*words));
    g_ptr_array_add(command, g_strdup_printf("%d", pid));
    g_ptr_array_add(command, NULL);
    return (GStrv)g_ptr_array_free(command, FALSE);
}

/* The job has heddle's own input and output, so the debugger gets the terminal. Without one it
 * prints the stack with its variables. */
static void run_debugger(const hd_launch *launch, const hd_held *held)
{
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC), output = MAX(terminal, STDERR_FILENO);
    g_auto(GStrv) command = debugger_command(
        terminal >= 0 ? hd_system.asking_debugger : hd_system.telling_debugger, held->pid);
    hd_say(terminal >= 0 ? "starting the debugger; the job ends when you leave it."
                         : "there is no terminal for the debugger, so it only prints variables.");
    /* A launcher would read what is typed, to pass it on to rank 0. */
    bool pauses = terminal >= 0 && launch->child != held->pid;
    if (pauses)
        kill(launch->child, SIGSTOP);
    hd_subprocess_plan plan = {
        .streams = {terminal >= 0 ? terminal : HD_STREAM_NULL, output, output},
        .unblocked_signals = true};
    hd_subprocess debugger;
    g_autoptr(GError) error = NULL;
    if (hd_subprocess_start(command, &plan, &debugger, &error))
        hd_subprocess_wait(debugger.pid);
    else
        hd_say("cannot start the debugger: %s.", error->message);
    if (pauses)
        kill(launch->child, SIGCONT);
    close(terminal);
}

static void attend(const hd_launch *launch, const hd_held *held)
{
    print_death(launch, held->launch, (hd_held){0});
    bool is_here = strcmp(held->host, g_get_host_name()) == 0;
    if (is_mode(launch, "debug") && is_here) {
        run_debugger(launch, held);
    } else if (wants_debugger(launch)) {
        g_autofree char *own =
            strcmp(hd_system.asking_debugger[0], "heddle") == 0
                ? g_strdup_printf(" one of\n  heddle debug --attach %d", held->pid)
                : g_strdup("");
        hd_say("process %d on %s is held. %sttach to it with%s\n"
               "  %s -p %d\nCtrl-C or `kill %d` lets it die.",
               held->pid, held->host, is_here ? "A" : "Log in there, and a", own,
               hd_system.debugger, held->pid, held->pid);
        return;
    }
    hd_note_write(launch->folder, HD_FILE_HELD, NULL, 0);
}

static void watch(hd_launch *launch)
{
    static uint64_t due_ns;
    static hd_held attended;
    if ((!launch->is_rank && !wants_debugger(launch)) || hd_os_now_ns() < due_ns)
        return;
    due_ns = hd_os_now_ns() + hd_snapshot_request_interval_ns(launch->placement.ranks);
    hd_held held;
    if (!hd_note_read(launch->folder, HD_FILE_HELD, &held, sizeof held) ||
        held.pid == attended.pid || (launch->is_rank && held.rank != launch->placement.rank))
        return;
    held.host[sizeof held.host - 1] = '\0';
    attended = held;
    attend(launch, &held);
}

/* The launcher learns of the death only when this heddle ends, so the others still live. */
static void report_own_kill(const hd_launch *launch)
{
    hd_held killed = {.pid = launch->child, .rank = launch->placement.rank};
    g_strlcpy(killed.host, g_get_host_name(), sizeof killed.host);
    hd_note_write(launch->folder, HD_FILE_KILLED, &killed, sizeof killed);
    hd_live_sweep(g_getenv(HD_VARIABLE_LIVE));
    hd_snapshot_request call =
        hd_snapshot_request_make(launch->folder, HD_REQUEST_DEATH, HD_ALL_LAUNCHES);
    /* Or the others would wait for the dead rank's answer when their own turn comes. */
    hd_note_write(launch->folder, HD_FILE_KILLED_ANSWER, NULL, 0);
    hd_snapshot_request_await(launch->folder, call, launch->placement.ranks, ANSWER_PATIENCE_NS);
    if (!launch->options[HD_OPTION_QUIET])
        print_death(launch, HD_ALL_LAUNCHES, killed);
}

static void finish(hd_launch *launch)
{
    hd_snapshot_request call = {0};
    hd_note_read(launch->folder, HD_FILE_REQUEST, &call, sizeof call);
    /* After an earlier death, or a verdict, a kill is only the launcher's clearing up. */
    if (call.reason == HD_REQUEST_END ||
        (call.reason == HD_REQUEST_DEATH && call.token + HD_AFTERMATH_NS > hd_os_epoch_ns()))
        return;
    if (launch->is_rank && launch->status == 128 + SIGKILL)
        report_own_kill(launch);
}

const hd_run_hooks hd_hooks_on_error = {
    .check = check, .prepare = prepare, .furnish = furnish, .watch = watch, .finish = finish};
