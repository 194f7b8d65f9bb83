#include "host/run/hang/heartbeats.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/job/snapshot_request.h"
#include "core/os/clock.h"

#include <inttypes.h>
#include <string.h>

/* A process whose heartbeat is older than this many intervals and a second is stopped or gone. */
#define SILENT_INTERVALS 3
/* A job is said to compute or to sleep only once this many more readings show the one. */
#define TELLING_LEAD 3

typedef struct {
    hd_heartbeat heartbeat;
    uint64_t heard_ns, round;
    uint64_t starved_before_ns; /* as the stall began */
} process;

typedef struct {
    hd_launch_tag tag;
    uint64_t changed_ns, busy_since_ns;
    uint64_t served_ns;     /* when others last did what its outward waits may be waiting for */
    uint64_t judged_at_ns;  /* the length of this stall when it was last let pass */
    int64_t computing_lead; /* since `busy_since_ns`: readings of work, less those of sleep */
    bool was_suspect;
    /* Of the latest reading. */
    GPtrArray *processes;
    uint64_t flags;
    bool changed;
} launch;

struct hd_heartbeats {
    char *folder, *answers, *launch_notes;
    GHashTable *processes; /* by file name */
    GHashTable *launches;  /* by tag */
    uint64_t limit_ns, round, now_ns;
    bool has_had_launch;
};

static void free_launch(gpointer element)
{
    g_ptr_array_unref(((launch *)element)->processes);
    g_free(element);
}

hd_heartbeats *hd_heartbeats_new(const char *folder, uint64_t limit_ns)
{
    hd_heartbeats *heartbeats = g_new(hd_heartbeats, 1);
    *heartbeats =
        (hd_heartbeats){.folder = g_build_filename(folder, HD_FOLDER_HEARTBEATS, NULL),
                        .answers = g_build_filename(folder, HD_FOLDER_ANSWERS, NULL),
                        .launch_notes = g_build_filename(folder, HD_FOLDER_LAUNCHES, NULL),
                        .processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .launches = g_hash_table_new_full(NULL, NULL, NULL, free_launch),
                        .limit_ns = limit_ns};
    return heartbeats;
}

void hd_heartbeats_free(hd_heartbeats *heartbeats)
{
    g_free(heartbeats->folder);
    g_free(heartbeats->answers);
    g_free(heartbeats->launch_notes);
    g_hash_table_unref(heartbeats->launches);
    g_hash_table_unref(heartbeats->processes);
    g_free(heartbeats);
}

static launch *launch_of(hd_heartbeats *heartbeats, hd_launch_tag tag)
{
    launch *known = g_hash_table_lookup(heartbeats->launches, GUINT_TO_POINTER(tag));
    if (known)
        return known;
    known = g_new(launch, 1);
    *known = (launch){.tag = tag, .processes = g_ptr_array_new(), .changed = true};
    g_hash_table_insert(heartbeats->launches, GUINT_TO_POINTER(tag), known);
    heartbeats->has_had_launch |= tag != HD_NO_LAUNCH;
    return known;
}

static void restart(launch *one)
{
    for (guint i = 0; i < one->processes->len; i++) {
        process *known = one->processes->pdata[i];
        known->starved_before_ns = known->heartbeat.starved_ns;
    }
    one->changed_ns = hd_os_now_ns();
}

void hd_heartbeats_restart(hd_heartbeats *heartbeats)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, heartbeats->launches);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);)
        restart(value);
}

static uint64_t waiting_flags(uint64_t flags)
{
    return flags & HD_HEARTBEAT_BUSY ? flags & HD_HEARTBEAT_IN_MPI
                                     : flags & (HD_HEARTBEAT_IN_MPI | HD_HEARTBEAT_ASLEEP);
}

static bool is_heard(const hd_heartbeats *heartbeats, const process *known)
{
    return heartbeats->now_ns - known->heard_ns <=
           SILENT_INTERVALS * hd_heartbeat_interval_ns(heartbeats->limit_ns) + HD_SECOND;
}

/* A process is known from its first whole heartbeat, which names its launch. */
static void read_heartbeat(const char *name, void *context)
{
    hd_heartbeats *heartbeats = context;
    process *known = g_hash_table_lookup(heartbeats->processes, name);
    hd_heartbeat heartbeat;
    bool is_whole = hd_note_read(heartbeats->folder, name, &heartbeat, sizeof heartbeat),
         moved = !known;
    if (!known && !is_whole)
        return;
    if (!known)
        g_hash_table_insert(heartbeats->processes, g_strdup(name), known = g_new0(process, 1));
    known->round = heartbeats->round;
    if (is_whole && heartbeat.serial != known->heartbeat.serial) {
        moved |= heartbeat.changes != known->heartbeat.changes;
        known->heartbeat = heartbeat;
        known->heard_ns = heartbeats->now_ns;
    }
    launch *own = launch_of(heartbeats, known->heartbeat.launch);
    g_ptr_array_add(own->processes, known);
    own->changed |= moved;
    own->flags |= is_heard(heartbeats, known) ? known->heartbeat.flags : 0;
}

static gboolean is_gone(G_GNUC_UNUSED gpointer name, gpointer value, gpointer heartbeats)
{
    const process *known = value;
    if (known->round == ((hd_heartbeats *)heartbeats)->round)
        return FALSE;
    launch_of(heartbeats, known->heartbeat.launch)->changed = true;
    return TRUE;
}

/* Forgets the launches that the last reading found empty. */
static gboolean begin_reading(G_GNUC_UNUSED gpointer tag, gpointer value,
                              G_GNUC_UNUSED gpointer unused)
{
    launch *one = value;
    bool has_ended = one->processes->len == 0;
    g_ptr_array_set_size(one->processes, 0);
    one->flags = 0;
    one->changed = false;
    return has_ended;
}

/* What all launches together did in a reading. */
typedef struct {
    bool changed;
    uint64_t flags;
} job_state;

/* A launch may wait on a pipe or a port for another, or for its script. So may a script for its
 * launches, even for one that is still in a queue. */
static bool may_wait_for_others(const hd_heartbeats *heartbeats, launch *one, job_state job)
{
    bool is_served = job.changed || (job.flags & HD_HEARTBEAT_BUSY &&
                                     !(one->flags & (HD_HEARTBEAT_IN_MPI | HD_HEARTBEAT_MARKS)));
    if (one->flags & HD_HEARTBEAT_OUTWARD && is_served)
        one->served_ns = heartbeats->now_ns;
    return (one->tag == HD_NO_LAUNCH && heartbeats->has_had_launch) ||
           (one->served_ns > one->changed_ns &&
            heartbeats->now_ns - one->served_ns < heartbeats->limit_ns);
}

/* A launcher leaves its note as it loads, and its helpers belong to no launch. */
bool hd_heartbeats_await_launch(const hd_heartbeats *heartbeats)
{
    g_autoptr(GDir) notes =
        heartbeats->has_had_launch ? NULL : g_dir_open(heartbeats->launch_notes, 0, NULL);
    return notes && g_dir_read_name(notes);
}

static hd_pulse take_pulse(const hd_heartbeats *heartbeats, launch *one, job_state job)
{
    bool is_suspect = waiting_flags(one->flags) || one->flags & HD_HEARTBEAT_MARKS;
    /* The time counts from when somebody began to wait. */
    if (one->changed || (is_suspect ? !one->was_suspect : !(one->flags & HD_HEARTBEAT_LOCKED)))
        restart(one);
    one->was_suspect = is_suspect;
    if (one->changed || is_suspect || !(one->flags & HD_HEARTBEAT_BUSY))
        one->busy_since_ns = heartbeats->now_ns;
    one->computing_lead = (one->busy_since_ns == heartbeats->now_ns ? 0 : one->computing_lead) +
                          (one->flags & HD_HEARTBEAT_COMPUTES ? 1
                           : one->flags & HD_HEARTBEAT_DOZES  ? -1
                                                              : 0);
    uint64_t starved_ns = 0,
             stalled_ns = heartbeats->now_ns - MIN(one->changed_ns, heartbeats->now_ns);
    for (guint i = 0; i < one->processes->len; i++) {
        const process *known = one->processes->pdata[i];
        if (is_heard(heartbeats, known))
            starved_ns = MAX(starved_ns, known->heartbeat.starved_ns - known->starved_before_ns);
    }
    stalled_ns -= MIN(starved_ns, stalled_ns);
    if (stalled_ns < heartbeats->limit_ns)
        one->judged_at_ns = 0;
    return (hd_pulse){.launch = one->tag,
                      .processes = (int32_t)one->processes->len,
                      .stalled_ns = stalled_ns,
                      .busy_ns = imaxabs(one->computing_lead) >= TELLING_LEAD
                                     ? heartbeats->now_ns - one->busy_since_ns
                                     : 0,
                      .is_suspect = !may_wait_for_others(heartbeats, one, job) && is_suspect,
                      .computes = one->computing_lead > 0,
                      .is_due = stalled_ns >=
                                heartbeats->limit_ns + one->judged_at_ns + one->judged_at_ns / 4};
}

GArray *hd_heartbeats_read(hd_heartbeats *heartbeats)
{
    heartbeats->now_ns = hd_os_now_ns();
    heartbeats->round++;
    g_hash_table_foreach_remove(heartbeats->launches, begin_reading, NULL);
    hd_note_each(heartbeats->folder, read_heartbeat, heartbeats);
    g_hash_table_foreach_remove(heartbeats->processes, is_gone, heartbeats);

    g_autoptr(GList) launches = g_hash_table_get_values(heartbeats->launches);
    job_state job = {0};
    for (const GList *each = launches; each; each = each->next) {
        job.changed |= ((launch *)each->data)->changed;
        job.flags |= ((launch *)each->data)->flags;
    }
    GArray *pulses = g_array_new(FALSE, FALSE, sizeof(hd_pulse));
    for (const GList *each = launches; each; each = each->next) {
        hd_pulse pulse = take_pulse(heartbeats, each->data, job);
        if (pulse.processes)
            g_array_append_val(pulses, pulse);
    }
    return pulses;
}

void hd_heartbeats_note_judged(hd_heartbeats *heartbeats, hd_pulse pulse)
{
    launch_of(heartbeats, pulse.launch)->judged_at_ns = pulse.stalled_ns;
}

int32_t hd_heartbeats_processes(const hd_heartbeats *heartbeats)
{
    return (int32_t)g_hash_table_size(heartbeats->processes);
}

GArray *hd_heartbeats_silent(const hd_heartbeats *heartbeats)
{
    GArray *silent = g_array_new(FALSE, FALSE, sizeof(hd_held));
    GHashTableIter each;
    g_hash_table_iter_init(&each, heartbeats->processes);
    for (gpointer key, value; g_hash_table_iter_next(&each, &key, &value);) {
        /* hd_note_name() gives the form of the name. */
        const char *host = (const char *)key + strlen("on-"), *pid = strstr(key, "/@");
        if (is_heard(heartbeats, value) || !pid || !g_str_has_prefix(key, "on-"))
            continue;
        /* A reading can miss a heartbeat that is being written, but an answer shows that it lives.
         */
        g_autofree char *answer = g_build_filename(heartbeats->answers, key, NULL);
        if (g_file_test(answer, G_FILE_TEST_EXISTS))
            continue;
        hd_held found = {0};
        g_strlcpy(found.host, host, MIN(sizeof found.host, (size_t)(pid - host) + 1));
        pid += strlen("/@");
        found.pid = (int32_t)hd_read_number(&pid, 10);
        g_array_append_val(silent, found);
    }
    return silent;
}
