/* The hang watch. Where each rank has a heddle of its own, that of rank 0 keeps it. */
#include "core/base/attributes.h"
#include "core/job/live.h"
#include "core/job/snapshot_request.h"
#include "core/os/clock.h"
#include "host/fault/read_snapshots.h"
#include "host/fault/stall.h"
#include "host/fault/verdict_note.h"
#include "host/merge/folder.h"
#include "host/report/findings.h"
#include "host/run/hang/heartbeats.h"
#include "host/run/hang/inquiry.h"
#include "host/run/hang/teardown.h"
#include "host/run/hooks.h"
#include "host/util/exit_status.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define SHORTEST_LIMIT_NS (200 * HD_MILLISECOND)
/* Work inside MPI gets this many times the limit, and this long at least. */
#define OVERDUE_FACTOR 5
#define OVERDUE_NS (20 * HD_SECOND)
#define SUSPENDED_NS (2 * HD_SECOND)

static struct {
    hd_heartbeats *heartbeats;
    uint64_t limit_ns, watched_ns, read_ns;
    bool has_explained, has_ended_job;
} hang;

static bool check(hd_launch *launch, GError **error)
{
    const char *limit = launch->options[HD_OPTION_HANG_AFTER];
    hang.limit_ns = limit ? g_ascii_strtoull(limit, NULL, 10) : 0;
    return !limit || hang.limit_ns >= SHORTEST_LIMIT_NS ||
           hd_fail(error, "--hang-after is below 200ms, too short to tell a hang from a pause.\n"
                          "Give a time such as 30s.");
}

static bool prepare(hd_launch *launch, G_GNUC_UNUSED GError **error)
{
    if (hang.limit_ns && (!launch->is_rank || launch->placement.rank == 0))
        hang.heartbeats = hd_heartbeats_new(launch->folder, hang.limit_ns);
    return true;
}

static bool is_still_stalled(hd_launch_tag judged)
{
    g_autoptr(GArray) pulses = hd_heartbeats_read(hang.heartbeats);
    for (guint i = 0; i < pulses->len; i++) {
        if (g_array_index(pulses, hd_pulse, i).launch == judged)
            return g_array_index(pulses, hd_pulse, i).stalled_ns >= hang.limit_ns / 2;
    }
    return false;
}

static hd_finding *judge(const hd_launch *launch, hd_pulse pulse)
{
    uint64_t token = hd_look_twice(launch->folder, pulse.launch, pulse.processes);
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(GPtrArray) snapshots =
        hd_process_snapshots_gather(launch->folder, launch->run.id, pulse.launch, job);
    hd_figure duration = hd_nanoseconds(pulse.stalled_ns);
    bool is_overdue =
        pulse.stalled_ns / OVERDUE_FACTOR > hang.limit_ns && pulse.stalled_ns > OVERDUE_NS;
    /* A launcher's start may simply be slow, like MPI's. */
    bool is_suspect =
        pulse.is_suspect && (is_overdue || !hd_heartbeats_await_launch(hang.heartbeats));
    hd_finding *finding = hd_explain_stall(
        &(hd_stall){job->paths, snapshots, token, duration.text, is_suspect, is_overdue});
    /* Progress since then undoes the verdict, and so does a crash. */
    hd_snapshot_request call = {0};
    g_usleep(finding ? MIN(hd_heartbeat_interval_ns(hang.limit_ns), HD_SECOND) / HD_MICROSECOND
                     : 0);
    hd_note_read(launch->folder, HD_FILE_REQUEST, &call, sizeof call);
    bool has_crashed = call.token != token && hd_snapshot_request_reaches(call, pulse.launch);
    if (finding && (has_crashed || !is_still_stalled(pulse.launch)))
        g_clear_pointer(&finding, hd_finding_free);
    return finding;
}

/* No signal of this heddle's reaches another host, so a process there that is deaf to calls may
 * live on. */
static void name_unreached(const GArray *silent)
{
    for (guint i = 0; i < silent->len; i++) {
        const hd_held *process = &g_array_index(silent, hd_held, i);
        if (strcmp(process->host, g_get_host_name()) != 0)
            hd_say("process %d on %s does not answer, and may have survived the end of the job.\n"
                   "If it is still there, end it with `kill -9 %d` on that host.",
                   process->pid, process->host, process->pid);
    }
}

/* Behind a launcher, the end of this rank makes the launcher kill the rest, so they hear first. */
static void end_processes(const hd_launch *launch)
{
    int32_t processes = hd_heartbeats_processes(hang.heartbeats);
    g_autoptr(GArray) silent = hd_heartbeats_silent(hang.heartbeats);
    hd_teardown *teardown = hd_teardown_new(launch);
    if (!launch->is_rank)
        hd_teardown_spare_launchers(teardown);
    /* Those that have just ended will not answer. */
    g_array_unref(hd_heartbeats_read(hang.heartbeats));
    hd_call_roll(launch->folder, HD_REQUEST_END, HD_ALL_LAUNCHES,
                 MIN(processes, hd_heartbeats_processes(hang.heartbeats)));
    hd_teardown_finish(teardown);
    kill(launch->child, SIGKILL); /* Without /proc it was not found. */
    name_unreached(silent);
}

static void end_job(hd_launch *launch, const hd_finding *finding, hd_launch_tag stuck)
{
    bool is_kept = hd_verdict_note_write(
        launch->folder, finding, (hd_verdict_scope){.epoch_ns = hd_os_epoch_ns(), .launch = stuck});
    hd_text text = hd_text_for(stderr);
    /* The launcher may kill this heddle before any has printed the summary. */
    if (!is_kept || (launch->is_rank && !launch->options[HD_OPTION_QUIET]))
        hd_print_finding_briefly(&text, finding);
    launch->status = HD_STATUS_HUNG;
    if (launch->is_rank)
        hd_folder_write_outcome(launch->folder, (hd_outcome){.exit_status = HD_STATUS_HUNG});
    hang.has_ended_job = true;
    end_processes(launch);
}

static bool is_held(const hd_launch *launch)
{
    hd_held held;
    return hd_note_read(launch->folder, HD_FILE_HELD, &held, sizeof held);
}

/* Whoever waits for the watch to end an endless loop should learn that it will not. */
static void explain_patience(const hd_launch *launch, const GArray *pulses)
{
    bool all_busy = pulses->len > 0, computes = false;
    for (guint i = 0; i < pulses->len; i++) {
        const hd_pulse *pulse = &g_array_index(pulses, hd_pulse, i);
        bool is_beside_launches = pulse->launch == HD_NO_LAUNCH && pulses->len > 1;
        all_busy &= is_beside_launches || pulse->busy_ns >= hang.limit_ns;
        computes |= pulse->computes;
    }
    if (!all_busy || hang.has_explained || launch->options[HD_OPTION_QUIET])
        return;
    hang.has_explained = true;
    hd_say("the job %s with no sign of progress, which --hang-after takes for long work.\n"
           "`heddle stacks %d` shows where it is. To have an endless loop ended too, call "
           "heddle_progress().",
           computes ? "computes" : "sleeps", (int)launch->child);
}

/* Or its last heartbeat would say for a while that it works, and each call would wait for it. */
static bool forget_if_dead(const hd_live_segment *segment, void *folder)
{
    char name[HD_NOTE_NAME_BYTES];
    hd_note_name(HD_FOLDER_HEARTBEATS, segment->header, name);
    if (!segment->is_alive && segment->header->ending == HD_ENDING_UNSEEN)
        hd_note_remove(folder, name);
    return false;
}

static void look(hd_launch *launch, uint64_t now_ns)
{
    /* Time in which the job was suspended, or a rank was held for a debugger, does not count. */
    if (now_ns - hang.watched_ns > SUSPENDED_NS)
        hd_heartbeats_restart(hang.heartbeats);
    if (now_ns - hang.read_ns < hd_heartbeat_interval_ns(hang.limit_ns))
        return;
    hang.read_ns = now_ns;
    if (is_held(launch))
        hd_heartbeats_restart(hang.heartbeats);
    hd_live_each(g_getenv(HD_VARIABLE_LIVE), launch->run.id, forget_if_dead, launch->folder);
    g_autoptr(GArray) pulses = hd_heartbeats_read(hang.heartbeats);
    explain_patience(launch, pulses);
    for (guint i = 0; i < pulses->len; i++) {
        hd_pulse pulse = g_array_index(pulses, hd_pulse, i);
        if (!pulse.is_due)
            continue;
        hd_heartbeats_note_judged(hang.heartbeats, pulse);
        hd_finding *finding = judge(launch, pulse);
        if (finding) {
            end_job(launch, finding, pulse.launch);
            hd_finding_free(finding);
        }
        /* The other pulses are stale by now. */
        return;
    }
}

static void watch(hd_launch *launch)
{
    if (hang.heartbeats && !hang.has_ended_job)
        look(launch, hd_os_now_ns());
    hang.watched_ns = hd_os_now_ns();
}

static void finish(hd_launch *launch)
{
    g_clear_pointer(&hang.heartbeats, hd_heartbeats_free);
    hd_snapshot_request call;
    if (hang.limit_ns && hd_note_read(launch->folder, HD_FILE_REQUEST, &call, sizeof call) &&
        call.reason == HD_REQUEST_END)
        launch->status = HD_STATUS_HUNG;
}

const hd_run_hooks hd_hooks_hang = {
    .check = check, .prepare = prepare, .watch = watch, .finish = finish};
