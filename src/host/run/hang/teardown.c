#include "host/run/hang/teardown.h"

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "core/os/processes.h"
#include "host/util/error.h"

#include <signal.h>

#define GRACE_NS (2 * HD_SECOND)
#define LAUNCHER_GRACE_NS (4 * HD_SECOND)
/* A job that starts processes as fast as they end is given up after this time. */
#define LONGEST_NS (30 * HD_SECOND)
#define LOOK_INTERVAL_US 5000

typedef struct {
    hd_other_process process;
    bool is_of_job, is_launcher;
    bool is_launched; /* it is a launcher, or was found below one */
    uint64_t round;   /* the latest in which it lived */
    int sent;         /* the latest signal, or 0 */
    uint64_t due_ns;  /* for the next step */
    bool survives;
} member;

struct hd_teardown {
    const hd_launch *launch;
    GHashTable *by_pid; /* every process of the host, so that each is judged once */
    GPtrArray *fresh;   /* those that this round found */
    uint64_t round;
};

static member *find(const hd_teardown *teardown, int pid)
{
    return g_hash_table_lookup(teardown->by_pid, GINT_TO_POINTER(pid));
}

static void note_process(const hd_other_process *process, void *context)
{
    hd_teardown *teardown = context;
    member *known = find(teardown, process->pid);
    if (!known || known->process.birth != process->birth) {
        known = g_new0(member, 1);
        g_hash_table_insert(teardown->by_pid, GINT_TO_POINTER(process->pid), known);
        g_ptr_array_add(teardown->fresh, known);
    }
    known->process = *process;
    known->round = teardown->round;
}

static gboolean has_ended(G_GNUC_UNUSED gpointer pid, gpointer value, gpointer teardown)
{
    return ((member *)value)->round != ((hd_teardown *)teardown)->round;
}

static bool is_launcher(int pid)
{
    hd_other_process process;
    return hd_os_find_process(pid, &process) &&
           (hd_program_is_launcher(process.name) || hd_program_is_launcher(process.program));
}

/* Returns whether `one` took anything over from its parent. */
static bool inherit(const hd_teardown *teardown, member *one)
{
    const member *parent = find(teardown, one->process.parent);
    if (!parent || !parent->is_of_job)
        return false;
    bool changes = !one->is_of_job || (parent->is_launched && !one->is_launched);
    if (!one->is_of_job)
        one->is_launcher = is_launcher(one->process.pid);
    one->is_of_job = true;
    one->is_launched |= one->is_launcher || parent->is_launched;
    return changes;
}

static void survey(hd_teardown *teardown)
{
    const hd_launch *launch = teardown->launch;
    teardown->round++;
    g_ptr_array_set_size(teardown->fresh, 0);
    if (hd_os_process_ids_are_own())
        hd_os_each_process(note_process, teardown);
    g_hash_table_foreach_remove(teardown->by_pid, has_ended, teardown);
    for (guint i = 0; i < teardown->fresh->len; i++) {
        member *one = g_ptr_array_index(teardown->fresh, i);
        int pid = one->process.pid;
        /* Behind a launcher, the other ranks' processes have the same variables. */
        one->is_of_job = pid == launch->child ||
                         (!launch->is_rank &&
                          hd_os_process_has_variable(pid, HD_VARIABLE_PARTS, launch->folder));
        one->is_launched = one->is_launcher = one->is_of_job && is_launcher(pid);
    }
    for (bool changes = true; changes;) {
        changes = false;
        for (guint i = 0; i < teardown->fresh->len; i++)
            changes |= inherit(teardown, g_ptr_array_index(teardown->fresh, i));
    }
}

hd_teardown *hd_teardown_new(const hd_launch *launch)
{
    hd_teardown *teardown = g_new(hd_teardown, 1);
    *teardown = (hd_teardown){.launch = launch,
                              .by_pid = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .fresh = g_ptr_array_new()};
    survey(teardown);
    return teardown;
}

static void press(member *one, uint64_t now_ns)
{
    if (now_ns < one->due_ns)
        return;
    if (one->sent == SIGKILL) {
        one->survives = true;
        return;
    }
    one->sent = one->sent ? SIGKILL : SIGTERM;
    one->due_ns = now_ns + (one->is_launcher ? LAUNCHER_GRACE_NS : GRACE_NS);
    if (!hd_os_signal_other(&one->process, one->sent))
        one->survives = true;
    else if (one->sent == SIGTERM)
        hd_os_signal_other(&one->process, SIGCONT); /* A stopped process would never see it. */
}

/* Returns whether any process is still to end. */
static bool press_topmost(hd_teardown *teardown, bool spares_launched, bool only_waits)
{
    bool remains = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, teardown->by_pid);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        member *one = value;
        if (!one->is_of_job || one->survives || (one->is_launched && spares_launched))
            continue;
        remains = true;
        const member *parent = find(teardown, one->process.parent);
        if (!(one->is_launched && only_waits) &&
            (!parent || !parent->is_of_job || parent->survives))
            press(one, hd_os_now_ns());
    }
    return remains;
}

static void end_members(hd_teardown *teardown, bool spares_launched)
{
    for (uint64_t start_ns = hd_os_now_ns(), spent_ns = 0; spent_ns < LONGEST_NS;
         spent_ns = hd_os_now_ns() - start_ns) {
        survey(teardown);
        if (!press_topmost(teardown, spares_launched, spent_ns < LAUNCHER_GRACE_NS))
            return;
        /* The looks grow rarer, since each reads the whole of /proc. */
        g_usleep(LOOK_INTERVAL_US + MIN(spent_ns / 8, HD_SECOND / 10) / HD_MICROSECOND);
    }
}

void hd_teardown_spare_launchers(hd_teardown *teardown)
{
    end_members(teardown, true);
}

void hd_teardown_finish(hd_teardown *teardown)
{
    end_members(teardown, false);
    GHashTableIter each;
    g_hash_table_iter_init(&each, teardown->by_pid);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        const member *one = value;
        if (one->is_of_job && hd_os_process_lives(&one->process))
            hd_say("process %d (%s) on %s has survived the end of the job.\n"
                   "It is another user's, or waits in the kernel. Try `kill -9 %d` as its user.",
                   one->process.pid, one->process.name, g_get_host_name(), one->process.pid);
    }
    g_hash_table_unref(teardown->by_pid);
    g_ptr_array_unref(teardown->fresh);
    g_free(teardown);
}
