#include "host/debug/running.h"

#include "host/attach/read/process.h"
#include "host/debug/places.h"
#include "host/debug/printing.h"
#include "host/fault/stack_groups.h"

#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOOK_INTERVAL_US G_TIME_SPAN_SECOND
#define MOST_LOOKS 10
/* Ranks leave MPI_Init far apart, the more so while gdb reads the libraries that it loads. */
#define LEAST_LOOKS_IN_INIT 5
#define PRINT_INTERVAL_US (500 * G_TIME_SPAN_MILLISECOND)

typedef enum {
    MOVING,
    LOOKING, /* it has been interrupted for a look */
    ARRIVED,
    BLOCKED,
    HALTED,
} phase;

typedef struct {
    hd_gdb *gdb;
    phase phase;
    hd_gdb_position origin;
    bool returning; /* to the frame in which a step began */
    int looks;
    int64_t looked_at;
    char *mpi_call; /* in which the last look found it */
    gsize kept;     /* how much of the answer is not from heddle's own moves */
    bool had_text;
} mover;

typedef struct {
    hd_session *session;
    const char *command;
    hd_motion motion;
    mover *movers;
    guint count;
    bool halting;
    int64_t arrived_at, printed_at;
} run;

static void command_in_frame(hd_gdb *gdb, guint level, const char *command)
{
    hd_gdb_select_frame(gdb, level);
    hd_gdb_command(gdb, "%s", command);
}

static void return_to_origin(mover *self, guint added_frames)
{
    self->returning = true;
    self->kept = self->gdb->answer->len;
    command_in_frame(self->gdb, added_frames - 1, "finish");
}

/* An interrupt cancels gdb's command, so it is rebuilt from where the rank is now. */
static void resume(const run *all, mover *self)
{
    hd_gdb *gdb = self->gdb;
    guint added = gdb->position.depth - self->origin.depth;
    bool known = all->motion != HD_MOTION_UNKNOWN && gdb->position.depth >= self->origin.depth &&
                 gdb->position.depth < HD_GDB_MAX_FRAMES &&
                 gdb->position.thread == self->origin.thread;
    hd_forget_interrupt(gdb);
    self->phase = MOVING;
    if (all->motion == HD_MOTION_FREE)
        hd_gdb_command(gdb, "continue");
    else if (!known)
        self->phase = HALTED;
    else if (all->motion == HD_MOTION_STEP && added > 0)
        return_to_origin(self, added);
    else if (all->motion == HD_MOTION_STEP)
        hd_gdb_command(gdb, "%s", all->command);
    else
        command_in_frame(gdb, added + self->origin.level, all->command);
}

static char *mpi_call_of(const hd_gdb *gdb)
{
    const char *function = hd_stack_mpi_function(gdb->stack);
    if (!function)
        return NULL;
    const hd_named_frame *caller = &g_array_index(gdb->stack, hd_named_frame, hd_own_level(gdb));
    return g_strdup_printf("%s %s %u", function, caller->function, caller->line);
}

static void judge(const run *all, mover *self)
{
    g_autofree char *before = self->mpi_call;
    self->mpi_call = mpi_call_of(self->gdb);
    self->looks++;
    bool stays = self->mpi_call && g_strcmp0(before, self->mpi_call) == 0 &&
                 (!g_str_has_prefix(before, "MPI_Init") || self->looks >= LEAST_LOOKS_IN_INIT);
    if (stays || (self->mpi_call && self->looks >= MOST_LOOKS))
        self->phase = BLOCKED;
    else if (all->motion == HD_MOTION_FREE && self->looks >= MOST_LOOKS)
        self->phase = HALTED;
    else
        resume(all, self);
}

static void take_stop(run *all, mover *self)
{
    hd_gdb *gdb = self->gdb;
    bool interrupted = gdb->attached && gdb->stop == HD_STOP_INTERRUPTED;
    bool returned = gdb->attached && self->returning && gdb->stop == HD_STOP_RETURNED;
    self->returning = false;
    if (returned && gdb->position.line == self->origin.line) {
        g_string_truncate(gdb->answer, MIN(self->kept, gdb->answer->len));
        self->phase = all->halting ? HALTED : MOVING;
        if (!all->halting)
            hd_gdb_command(gdb, "%s", all->command);
    } else if (interrupted && all->halting) {
        self->phase = HALTED;
    } else if (interrupted && self->phase == LOOKING) {
        judge(all, self);
    } else {
        self->phase = ARRIVED;
        all->arrived_at = g_get_monotonic_time();
    }
}

/* Whether a rank that the others may need is stopped. */
static bool anyone_waits(const run *all)
{
    g_autoptr(GPtrArray) gdbs = hd_session_gdbs(all->session, NULL);
    for (guint i = 0; i < gdbs->len; i++) {
        if (!HD_GDB_AT(gdbs, i)->busy)
            return true;
    }
    return false;
}

static void look_if_due(const run *all, mover *self)
{
    int64_t now = g_get_monotonic_time();
    int64_t since = MAX(MAX(all->arrived_at, self->looked_at), self->gdb->heard_at);
    bool cancels = all->motion == HD_MOTION_UNKNOWN || self->origin.thread > 1;
    int64_t interval =
        cancels && all->motion != HD_MOTION_FREE ? MOST_LOOKS * LOOK_INTERVAL_US : LOOK_INTERVAL_US;
    if (!self->gdb->running || now - since < interval || !(all->halting || anyone_waits(all)))
        return;
    self->phase = LOOKING;
    self->looked_at = now;
    hd_gdb_pause(self->gdb);
}

/* What dprintf and breakpoint scripts print must not wait for the stop. */
static void print_meanwhile(run *all)
{
    if (g_get_monotonic_time() - all->printed_at < PRINT_INTERVAL_US)
        return;
    all->printed_at = g_get_monotonic_time();
    g_autoptr(GPtrArray) talking = g_ptr_array_new();
    for (mover *self = all->movers; self < all->movers + all->count; self++) {
        const GString *answer = self->gdb->answer;
        bool has_text = self->phase == MOVING && !self->returning && !all->halting &&
                        self->gdb->running && g_str_has_suffix(answer->str, "\n") &&
                        !g_str_has_suffix(answer->str, "Continuing.\n") &&
                        self->gdb->heard_at > all->printed_at - 2 * PRINT_INTERVAL_US;
        if (has_text && self->had_text)
            g_ptr_array_add(talking, self->gdb);
        self->had_text = has_text;
    }
    if (talking->len > 0)
        hd_session_print(all->session, talking, NULL);
}

static bool reads_stdin(const hd_gdb *gdb)
{
    g_autofree char *call = gdb->host ? NULL : hd_process_file(gdb->pid, "syscall");
    return call && g_str_has_prefix(call, G_STRINGIFY(SYS_read) " 0x0 ");
}

/* A line that is typed while rank 0 reads is for it. Any other waits for the prompt. */
static bool pass_typing(const run *all, const hd_gdb *gdb)
{
    hd_held_job *job = all->session->target->job;
    if (!job || job->feed < 0 || gdb->rank != 0 || !gdb->running || !isatty(STDIN_FILENO) ||
        !reads_stdin(gdb))
        return false;
    char line[4096] = "";
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0)
        hd_held_job_feed(job, read(STDIN_FILENO, line, sizeof line - 1) > 0 ? line : NULL, NULL);
    return true;
}

static bool advance(run *all)
{
    bool interrupted = all->session->target->interrupted, any = false;
    all->session->target->interrupted = false;
    all->halting |= interrupted;
    all->session->target->inside_line |= interrupted && isatty(STDOUT_FILENO); /* after "^C" */
    for (mover *self = all->movers; self < all->movers + all->count; self++) {
        if (self->phase < ARRIVED && !self->gdb->busy)
            take_stop(all, self);
        if (self->phase >= ARRIVED)
            continue;
        any = true;
        if (interrupted) {
            hd_gdb_interrupt(self->gdb);
            self->looked_at = g_get_monotonic_time();
        } else if (!pass_typing(all, self->gdb)) {
            look_if_due(all, self);
        }
    }
    return any;
}

static void tell_places(const run *all, phase wanted, const char *verb)
{
    g_autoptr(GPtrArray) gdbs = g_ptr_array_new();
    for (const mover *self = all->movers; self < all->movers + all->count; self++) {
        if (self->phase == wanted && self->gdb->attached)
            g_ptr_array_add(gdbs, self->gdb);
    }
    hd_tell_places(all->session, gdbs, verb);
}

/* A step from a frame that heddle selected, or the user, first returns to that frame. */
static void start(const run *all, mover *self)
{
    hd_gdb *gdb = self->gdb;
    self->origin = gdb->position;
    if (!all->command)
        return;
    gdb->stop = HD_STOP_OTHER;
    if (all->motion == HD_MOTION_STEP && gdb->position.level > 0) {
        self->origin.depth -= gdb->position.level;
        return_to_origin(self, gdb->position.level);
    } else {
        hd_gdb_command(gdb, "%s", all->command);
    }
}

void hd_run_command(hd_session *session, const GPtrArray *gdbs, const char *command,
                    hd_motion motion)
{
    g_autofree mover *movers = g_new0(mover, gdbs->len + 1);
    int64_t now = g_get_monotonic_time();
    run all = {session, command, motion, movers, gdbs->len, false, now, now};
    for (guint i = 0; i < gdbs->len; i++) {
        movers[i].gdb = HD_GDB_AT(gdbs, i);
        start(&all, &movers[i]);
    }
    while (session->target->end_status < 0 && advance(&all)) {
        print_meanwhile(&all);
        hd_session_step(session);
    }
    if (session->target->end_status < 0) {
        tell_places(&all, BLOCKED, "waiting");
        tell_places(&all, HALTED, all.halting ? "interrupted" : "not there yet; stopped");
        hd_session_print(session, gdbs, command);
    }
    for (guint i = 0; i < gdbs->len; i++)
        g_free(movers[i].mpi_call);
}
