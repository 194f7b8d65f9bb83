#include "host/run/beats.h"

#include "core/base/attributes.h"
#include "core/base/spelling.h"
#include "core/job/roll_call.h"
#include "core/os/clock.h"

#include <string.h>

/* A process whose beat is older than this many intervals and a second is stopped or gone. */
#define SILENT_INTERVALS 3

typedef struct {
    hd_beat beat;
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

struct hd_beats {
    char *folder, *answers;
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

hd_beats *hd_beats_new(const char *folder, uint64_t limit_ns)
{
    hd_beats *beats = g_new(hd_beats, 1);
    *beats = (hd_beats){.folder = g_build_filename(folder, HD_FOLDER_BEATS, NULL),
                        .answers = g_build_filename(folder, HD_FOLDER_ANSWERS, NULL),
                        .processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .launches = g_hash_table_new_full(NULL, NULL, NULL, free_launch),
                        .limit_ns = limit_ns};
    return beats;
}

void hd_beats_free(hd_beats *beats)
{
    g_free(beats->folder);
    g_free(beats->answers);
    g_hash_table_unref(beats->launches);
    g_hash_table_unref(beats->processes);
    g_free(beats);
}

static launch *launch_of(hd_beats *beats, hd_launch_tag tag)
{
    launch *known = g_hash_table_lookup(beats->launches, GUINT_TO_POINTER(tag));
    if (known)
        return known;
    known = g_new(launch, 1);
    *known = (launch){.tag = tag, .processes = g_ptr_array_new(), .changed = true};
    g_hash_table_insert(beats->launches, GUINT_TO_POINTER(tag), known);
    beats->has_had_launch |= tag != HD_NO_LAUNCH;
    return known;
}

static void restart(launch *one)
{
    for (guint i = 0; i < one->processes->len; i++) {
        process *known = one->processes->pdata[i];
        known->starved_before_ns = known->beat.starved_ns;
    }
    one->changed_ns = hd_os_now_ns();
}

void hd_beats_restart(hd_beats *beats)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, beats->launches);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);)
        restart(value);
}

static uint64_t waiting_flags(uint64_t flags)
{
    return flags & HD_BEAT_BUSY ? flags & HD_BEAT_IN_MPI
                                : flags & (HD_BEAT_IN_MPI | HD_BEAT_ASLEEP);
}

static bool is_heard(const hd_beats *beats, const process *known)
{
    return beats->now_ns - known->heard_ns <=
           SILENT_INTERVALS * hd_beat_interval_ns(beats->limit_ns) + HD_SECOND;
}

/* A process is known from its first whole beat, which names its launch. */
static void read_beat(const char *name, void *context)
{
    hd_beats *beats = context;
    process *known = g_hash_table_lookup(beats->processes, name);
    hd_beat beat;
    bool is_whole = hd_note_read(beats->folder, name, &beat, sizeof beat), moved = !known;
    if (!known && !is_whole)
        return;
    if (!known)
        g_hash_table_insert(beats->processes, g_strdup(name), known = g_new0(process, 1));
    known->round = beats->round;
    if (is_whole && beat.serial != known->beat.serial) {
        moved |= beat.changes != known->beat.changes;
        known->beat = beat;
        known->heard_ns = beats->now_ns;
    }
    launch *own = launch_of(beats, known->beat.launch);
    g_ptr_array_add(own->processes, known);
    own->changed |= moved;
    own->flags |= is_heard(beats, known) ? known->beat.flags : 0;
}

static gboolean is_gone(G_GNUC_UNUSED gpointer name, gpointer value, gpointer beats)
{
    const process *known = value;
    if (known->round == ((hd_beats *)beats)->round)
        return FALSE;
    launch_of(beats, known->beat.launch)->changed = true;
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
static bool may_wait_for_others(const hd_beats *beats, launch *one, job_state job)
{
    bool is_served = job.changed ||
                     (job.flags & HD_BEAT_BUSY && !(one->flags & (HD_BEAT_IN_MPI | HD_BEAT_MARKS)));
    if (one->flags & HD_BEAT_OUTWARD && is_served)
        one->served_ns = beats->now_ns;
    return (one->tag == HD_NO_LAUNCH && beats->has_had_launch) ||
           (one->served_ns > one->changed_ns && beats->now_ns - one->served_ns < beats->limit_ns);
}

static hd_pulse take_pulse(const hd_beats *beats, launch *one, job_state job)
{
    bool is_suspect = waiting_flags(one->flags) || one->flags & HD_BEAT_MARKS;
    /* The time counts from when somebody began to wait. */
    if (one->changed || (is_suspect ? !one->was_suspect : !(one->flags & HD_BEAT_LOCKED)))
        restart(one);
    one->was_suspect = is_suspect;
    if (one->changed || is_suspect || !(one->flags & HD_BEAT_BUSY))
        one->busy_since_ns = beats->now_ns;
    one->computing_lead = (one->busy_since_ns == beats->now_ns ? 0 : one->computing_lead) +
                          (one->flags & HD_BEAT_COMPUTES ? 1 : -1);
    uint64_t starved_ns = 0, stalled_ns = beats->now_ns - MIN(one->changed_ns, beats->now_ns);
    for (guint i = 0; i < one->processes->len; i++) {
        const process *known = one->processes->pdata[i];
        if (is_heard(beats, known))
            starved_ns = MAX(starved_ns, known->beat.starved_ns - known->starved_before_ns);
    }
    stalled_ns -= MIN(starved_ns, stalled_ns);
    if (stalled_ns < beats->limit_ns)
        one->judged_at_ns = 0;
    return (hd_pulse){.launch = one->tag,
                      .processes = (int32_t)one->processes->len,
                      .stalled_ns = stalled_ns,
                      .busy_ns = beats->now_ns - one->busy_since_ns,
                      .is_suspect = !may_wait_for_others(beats, one, job) && is_suspect,
                      .computes = one->computing_lead > 0,
                      .is_due = stalled_ns >=
                                beats->limit_ns + one->judged_at_ns + one->judged_at_ns / 4};
}

GArray *hd_beats_read(hd_beats *beats)
{
    beats->now_ns = hd_os_now_ns();
    beats->round++;
    g_hash_table_foreach_remove(beats->launches, begin_reading, NULL);
    hd_note_each(beats->folder, read_beat, beats);
    g_hash_table_foreach_remove(beats->processes, is_gone, beats);

    g_autoptr(GList) launches = g_hash_table_get_values(beats->launches);
    job_state job = {0};
    for (const GList *each = launches; each; each = each->next) {
        job.changed |= ((launch *)each->data)->changed;
        job.flags |= ((launch *)each->data)->flags;
    }
    GArray *pulses = g_array_new(FALSE, FALSE, sizeof(hd_pulse));
    for (const GList *each = launches; each; each = each->next) {
        hd_pulse pulse = take_pulse(beats, each->data, job);
        if (pulse.processes)
            g_array_append_val(pulses, pulse);
    }
    return pulses;
}

void hd_beats_note_judged(hd_beats *beats, hd_pulse pulse)
{
    launch_of(beats, pulse.launch)->judged_at_ns = pulse.stalled_ns;
}

int32_t hd_beats_processes(const hd_beats *beats)
{
    return (int32_t)g_hash_table_size(beats->processes);
}

GArray *hd_beats_silent(const hd_beats *beats)
{
    GArray *silent = g_array_new(FALSE, FALSE, sizeof(hd_held));
    GHashTableIter each;
    g_hash_table_iter_init(&each, beats->processes);
    for (gpointer key, value; g_hash_table_iter_next(&each, &key, &value);) {
        /* hd_note_name() gives the form of the name. */
        const char *host = (const char *)key + strlen("on-"), *pid = strstr(key, "/@");
        if (is_heard(beats, value) || !pid || !g_str_has_prefix(key, "on-"))
            continue;
        /* A reading can miss a beat that is being written, but an answer shows that it lives. */
        g_autofree char *answer = g_build_filename(beats->answers, key, NULL);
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
