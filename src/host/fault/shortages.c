#include "host/fault/shortages.h"

#include "core/base/attributes.h"
#include "host/fault/kin.h"
#include "host/fault/whereabouts.h"
#include "host/memory/history.h"
#include "host/util/figures.h"

/* A program that lives longer than this has got over the refusal. */
#define CAUSING_NS (2 * HD_SECOND)

/* A place that made less than one in this many of the things is not what used them up. */
#define LEADING_PART 4

#define AS_WORDS(id, noun, release) [HD_RESOURCE_##id] = {noun, release},
static const struct {
    const char *noun, *release;
} words[] = {HD_RESOURCES(AS_WORDS)};

const hd_process_snapshot *hd_short_of_something(const GPtrArray *snapshots,
                                                 const hd_process_snapshot *failed,
                                                 uint64_t failure_ns)
{
    const hd_process_snapshot *first = NULL;
    for (guint i = 0; i < snapshots->len; i++) {
        const hd_process_snapshot *snapshot = snapshots->pdata[i];
        const hd_shortage_record *record = &snapshot->shortage.record;
        if (record->resource &&
            (!failed || snapshot == failed || hd_resource_takes_context(record->resource)) &&
            record->epoch_ns + CAUSING_NS > failure_ns &&
            record->epoch_ns < failure_ns + CAUSING_NS &&
            (!first || record->epoch_ns < first->shortage.record.epoch_ns))
            first = snapshot;
    }
    return first;
}

static const char *limit_words(hd_resource resource)
{
    switch (resource) {
    case HD_RESOURCE_DESCRIPTOR:
        return " If all are needed, raise `ulimit -n`.";
    case HD_RESOURCE_THREAD:
        return " If all are needed, raise `ulimit -u` and `ulimit -v`, or lower `ulimit -s`.";
    case HD_RESOURCE_MAPPING:
        return " If all are needed, ask for a higher vm.max_map_count.";
    default:
        return "";
    }
}

/* Returns the path to blame, or 0, and says what it stands for. No wrapper sees a mapping made. */
static hd_id origin_of(const hd_process_snapshot *snapshot, GString *evidence)
{
    const hd_shortage *shortage = &snapshot->shortage;
    hd_figure most = shortage->record.most < shortage->record.held ? hd_count(shortage->record.most)
                                                                   : (hd_figure){"all"};
    /* The place of a send is not known, and nor is that of a descriptor from a rare call. */
    if (shortage->made_at && shortage->record.most >= shortage->record.held / LEADING_PART) {
        g_string_append_printf(evidence, ", and %s of them were made at the place shown.",
                               most.text);
        return shortage->made_at;
    }
    if (shortage->file && 2 * shortage->record.most > shortage->record.held)
        g_string_append_printf(evidence, ", and %s of them are of %s", most.text, shortage->file);
    const hd_growth *growth = &snapshot->memory.recent[HD_RECENT_STRETCHES - 1];
    hd_id grown = shortage->record.resource == HD_RESOURCE_MAPPING ? growth->path : 0;
    g_string_append(evidence, grown ? ". The place shown is where its memory grew most."
                                    : ". The place shown is where it failed.");
    return grown;
}

void hd_blame_shortage(const hd_paths *paths, const GPtrArray *snapshots,
                       const hd_process_snapshot *snapshot, hd_finding *finding)
{
    const hd_shortage_record *record = &snapshot->shortage.record;
    const char *noun = words[record->resource].noun;
    g_autofree char *name = hd_snapshot_words(snapshots, snapshot);
    g_autoptr(GString) evidence = g_string_new(NULL);
    g_string_printf(evidence, "It held %s%s",
                    record->resource == HD_RESOURCE_THREAD ? "about " : "",
                    hd_count(record->held).text);
    hd_id origin = origin_of(snapshot, evidence);
    if (origin) {
        hd_finding_move(finding, hd_snapshot_stack(paths, origin), "failed here");
        g_array_unref(finding->ranks);
        finding->ranks = hd_rank_set_of(snapshot->rank, snapshot->rank);
    }
    finding->cause = HD_CAUSE_EXHAUSTED;
    g_free(finding->cure);
    finding->cure = g_strdup_printf("Release each %s with %s once it is no longer needed.%s", noun,
                                    words[record->resource].release, limit_words(record->resource));
    hd_finding_say(finding, "Crash of %s: it ran out of %ss.\n%s", name, noun, evidence->str);
}
