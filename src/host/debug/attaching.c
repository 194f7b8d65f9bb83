#include "host/debug/attaching.h"

#include "host/attach/read/refusal.h"
#include "host/debug/build_notice.h"
#include "host/debug/places.h"
#include "host/debug/printing.h"

#include <errno.h>
#include <string.h>

#define CLOSING_PATIENCE_US (5 * G_TIME_SPAN_SECOND)
#define CLOSING_INTERRUPT_US (300 * G_TIME_SPAN_MILLISECOND)

static void release_held(const hd_session *session, const hd_gdb *gdb)
{
    if (session->target->job && !gdb->has_run)
        hd_held_job_release(session->target->job,
                            &(hd_rank_process){.pid = gdb->pid, .host = gdb->host});
}

static void take_process(const hd_rank_process *process, void *context)
{
    hd_session *session = context;
    hd_debug_target *target = session->target;
    guint at = 0;
    while (at < session->gdbs->len && HD_GDB_AT(session->gdbs, at)->rank < process->rank)
        at++;
    hd_gdb *old = at < session->gdbs->len ? HD_GDB_AT(session->gdbs, at) : NULL;
    old = old && old->rank == process->rank ? old : NULL;
    g_autoptr(GError) error = NULL;
    /* A second process with one rank's number was spawned, and is of another world. */
    hd_gdb *gdb = old && (old->attached || old->busy)
                      ? NULL
                      : hd_gdb_start(target->options.gdb, target->ranks, process, &error);
    if (error)
        hd_say("rank %d: %s", process->rank, error->message);
    if (!gdb && target->job)
        hd_held_job_release(target->job, process);
    if (!gdb)
        return;
    if (old)
        g_ptr_array_remove_index(session->gdbs, at);
    g_ptr_array_insert(session->gdbs, (gint)at, gdb);
    hd_rank_set_add(session->selected, gdb->rank);
}

static void explain_refusal(hd_gdb *gdb)
{
    bool denied = !gdb->host && strstr(gdb->answer->str, "ptrace: Operation not permitted");
    g_autofree char *cause = denied ? hd_explain_unstoppable(gdb->pid, EPERM) : NULL;
    if (cause)
        g_string_assign(gdb->answer, cause);
    else if (gdb->answer->len == 0 && !gdb->host)
        g_string_assign(gdb->answer, "It ended without a word. Name a working gdb with --gdb.");
    g_string_prepend(gdb->answer, gdb->host ? "gdb cannot attach. The rank's host needs gdb and "
                                              "this heddle; --rsh names the way there.\n"
                                            : "gdb cannot attach:\n");
}

static void introduce(hd_session *session)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    g_autoptr(GPtrArray) attached = g_ptr_array_new();
    for (guint i = 0; i < session->gdbs->len; i++) {
        if (!HD_GDB_AT(session->gdbs, i)->introduced)
            g_ptr_array_add(fresh, HD_GDB_AT(session->gdbs, i));
    }
    hd_debug_target *target = session->target;
    while (hd_any_is_busy(fresh) && target->end_status < 0) {
        hd_session_step(session);
        target->end_status = target->interrupted ? 128 + SIGINT : target->end_status;
    }
    if (fresh->len == 0 || target->end_status >= 0)
        return;
    for (guint i = 0; i < fresh->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(fresh, i);
        gdb->introduced = true;
        if (gdb->attached)
            g_ptr_array_add(attached, gdb);
        else
            explain_refusal(gdb);
    }
    if (!target->job)
        hd_select_crashed_threads(session, attached);
    hd_look_at_build(session, attached);
    for (guint i = 0; i < attached->len; i++)
        g_string_assign(HD_GDB_AT(attached, i)->answer, target->job ? "stopped before main" : "");
    if (!target->job)
        hd_tell_places(session, attached, "stopped");
    hd_session_print(session, fresh, NULL);
    g_autoptr(GPtrArray) all = hd_session_gdbs(session, NULL);
    for (guint i = 0; all->len > 0 && i < fresh->len; i++) {
        if (!HD_GDB_AT(fresh, i)->attached)
            release_held(session, HD_GDB_AT(fresh, i));
    }
}

bool hd_session_open(hd_session *session)
{
    bool gathered = hd_debug_target_gather(session->target, take_process, session);
    if (gathered)
        introduce(session);
    g_autoptr(GPtrArray) attached = hd_session_gdbs(session, NULL);
    return gathered && attached->len > 0;
}

void hd_session_admit(hd_session *session)
{
    for (const hd_rank_process *process; (process = hd_debug_target_next(session->target));)
        take_process(process, session);
    introduce(session);
}

void hd_session_detach(hd_session *session, const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++)
        hd_gdb_command(HD_GDB_AT(gdbs, i), "detach");
    hd_session_await(session, gdbs);
    for (guint i = 0; i < gdbs->len; i++)
        release_held(session, HD_GDB_AT(gdbs, i));
}

static bool any_alive(const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++) {
        if (HD_GDB_AT(gdbs, i)->process->status < 0)
            return true;
    }
    return false;
}

/* An interrupt is lost if it comes just before the rank starts to run, so it is repeated. */
static void stop_all(hd_session *session)
{
    int64_t deadline = g_get_monotonic_time() + CLOSING_PATIENCE_US, next_interrupt = 0;
    for (int64_t now; hd_any_is_busy(session->gdbs) && (now = g_get_monotonic_time()) < deadline;) {
        if (now >= next_interrupt) {
            hd_interrupt_busy(session->gdbs);
            next_interrupt = now + CLOSING_INTERRUPT_US;
        }
        hd_session_step(session);
    }
}

void hd_session_close(hd_session *session)
{
    hd_debug_target *target = session->target;
    int end_status = target->end_status;
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    for (guint i = 0; end_status == HD_STATUS_TIMED_OUT && i < session->gdbs->len; i++) {
        if (HD_GDB_AT(session->gdbs, i)->running)
            g_ptr_array_add(running, HD_GDB_AT(session->gdbs, i));
    }
    stop_all(session);
    if (running->len > 0 && !hd_any_is_busy(running)) {
        target->end_status = -1;
        hd_tell_places(session, running, "stopped");
        hd_session_print(session, session->gdbs, NULL);
        target->end_status = end_status;
    }

    /* From here on the launcher only complains about ranks that it has lost. */
    hd_debug_target_make_room(target);
    bool kills = target->job && end_status >= 0;
    if (kills)
        target->job->muted = true;
    for (guint i = 0; i < session->gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(session->gdbs, i);
        if (gdb->attached && kills)
            hd_gdb_command(gdb, "kill");
        gdb->has_run |= !gdb->attached || kills;
        hd_gdb_dismiss(gdb);
    }
    int64_t deadline = g_get_monotonic_time() + CLOSING_PATIENCE_US;
    while (any_alive(session->gdbs) && g_get_monotonic_time() < deadline)
        hd_session_step(session);
    for (guint i = 0; i < session->gdbs->len; i++)
        release_held(session, HD_GDB_AT(session->gdbs, i));
    g_ptr_array_set_size(session->gdbs, 0);
}
