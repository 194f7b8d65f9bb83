#include "host/cli/beats.h"

#include "core/base/attributes.h"
#include "core/base/spelling.h"
#include "core/format/roll_call.h"
#include "core/os/clock.h"

#include <string.h>

/* A process whose beat is older than this many intervals and a second is stopped or gone. */
#define SILENT_INTERVALS 3

typedef struct {
    hd_beat beat;
    uint64_t heard_ns, round;
    uint64_t starved_before_ns; /* as the stall began */
    bool is_silent;
} process;

struct hd_beats {
    char *folder;
    GHashTable *processes; /* by file name */
    uint64_t interval_ns, changed_ns, busy_since_ns, round;
    int64_t computing_lead; /* since `busy_since_ns`: readings of work, less those of sleep */
    bool was_suspect;
};

hd_beats *hd_beats_new(const char *folder, uint64_t interval_ns)
{
    hd_beats *beats = g_new(hd_beats, 1);
    *beats = (hd_beats){.folder = g_build_filename(folder, HD_FOLDER_BEATS, NULL),
                        .processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .interval_ns = interval_ns,
                        .changed_ns = hd_os_now_ns()};
    return beats;
}

void hd_beats_free(hd_beats *beats)
{
    g_free(beats->folder);
    g_hash_table_unref(beats->processes);
    g_free(beats);
}

void hd_beats_restart(hd_beats *beats)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, beats->processes);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);)
        ((process *)value)->starved_before_ns = ((process *)value)->beat.starved_ns;
    beats->changed_ns = hd_os_now_ns();
}

static uint64_t waiting_flags(uint64_t flags)
{
    return flags & HD_BEAT_BUSY ? flags & HD_BEAT_IN_MPI
                                : flags & (HD_BEAT_IN_MPI | HD_BEAT_ASLEEP);
}

/* Returns whether the process is new or has moved on. */
static bool read_beat(hd_beats *beats, const char *name, uint64_t now_ns)
{
    process *known = g_hash_table_lookup(beats->processes, name);
    hd_beat beat;
    bool is_whole = hd_note_read(beats->folder, name, &beat, sizeof beat), is_new = !known;
    if (is_new)
        g_hash_table_insert(beats->processes, g_strdup(name), known = g_new0(process, 1));
    known->round = beats->round;
    if (!is_whole || beat.serial == known->beat.serial)
        return is_new;
    bool moved = beat.changes != known->beat.changes;
    known->beat = beat;
    known->heard_ns = now_ns;
    return is_new || moved;
}

typedef struct {
    hd_beats *beats;
    uint64_t now_ns;
    bool changed;
} reading;

static void visit_beat(const char *name, void *context)
{
    reading *read = context;
    read->changed |= read_beat(read->beats, name, read->now_ns);
}

static gboolean is_gone(G_GNUC_UNUSED gpointer name, gpointer value, gpointer beats)
{
    return ((process *)value)->round != ((hd_beats *)beats)->round;
}

hd_pulse hd_beats_read(hd_beats *beats)
{
    uint64_t now_ns = hd_os_now_ns(), flags = 0, starved_ns = 0;
    beats->round++;
    reading read = {beats, now_ns, false};
    hd_note_each(beats->folder, visit_beat, &read);
    bool changed =
        g_hash_table_foreach_remove(beats->processes, is_gone, beats) > 0 || read.changed;

    GHashTableIter each;
    g_hash_table_iter_init(&each, beats->processes);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        process *known = value;
        known->is_silent =
            now_ns - known->heard_ns > SILENT_INTERVALS * beats->interval_ns + HD_SECOND;
        if (known->is_silent)
            continue;
        flags |= known->beat.flags;
        starved_ns = MAX(starved_ns, known->beat.starved_ns - known->starved_before_ns);
    }
    bool is_suspect = waiting_flags(flags) || flags & HD_BEAT_MARKS;
    /* The time counts from when somebody began to wait. */
    if (changed || (is_suspect ? !beats->was_suspect : !(flags & HD_BEAT_LOCKED)))
        hd_beats_restart(beats);
    beats->was_suspect = is_suspect;
    if (changed || is_suspect || !(flags & HD_BEAT_BUSY) || !beats->busy_since_ns)
        beats->busy_since_ns = now_ns;
    beats->computing_lead = (beats->busy_since_ns == now_ns ? 0 : beats->computing_lead) +
                            (flags & HD_BEAT_COMPUTES ? 1 : -1);
    uint64_t stalled_ns = now_ns - MIN(beats->changed_ns, now_ns);
    return (hd_pulse){(int32_t)g_hash_table_size(beats->processes),
                      stalled_ns - MIN(starved_ns, stalled_ns), now_ns - beats->busy_since_ns,
                      is_suspect, beats->computing_lead > 0};
}

GArray *hd_beats_silent(const hd_beats *beats)
{
    GArray *silent = g_array_new(FALSE, FALSE, sizeof(hd_held));
    GHashTableIter each;
    g_hash_table_iter_init(&each, beats->processes);
    for (gpointer key, value; g_hash_table_iter_next(&each, &key, &value);) {
        /* hd_note_name() gives the form of the name. */
        const char *host = (const char *)key + strlen("on-"), *pid = strstr(key, "/@");
        if (!((process *)value)->is_silent || !pid || !g_str_has_prefix(key, "on-"))
            continue;
        hd_held found = {0};
        g_strlcpy(found.host, host, MIN(sizeof found.host, (size_t)(pid - host) + 1));
        pid += strlen("/@");
        found.pid = (int32_t)hd_read_number(&pid, 10);
        g_array_append_val(silent, found);
    }
    return silent;
}
