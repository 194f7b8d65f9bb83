#include "host/blame/waits_reading.h"

#include "core/base/attributes.h"
#include "core/format/mpi_records.h"
#include "core/format/mpi_table.h"
#include "host/merge/checkpoint_index.h"

/* In an exchange, whoever is late finds the message there. In a chain nobody does. */
#define NEARLY_EVERY_CALL 0.85

typedef struct {
    hd_rank_waits *waits;
    hd_naming *naming;
    hd_segment_image *image;
    hd_path_roles *roles;
    hd_activities *activities;
} reading;

typedef struct {
    double time_ns, calls, bytes;
    bool with_all;
    const hd_mpi_site_record *costliest_receive;
} exchanges;

static bool is_receive(heddle_mpi_kind kind)
{
    return kind == HEDDLE_MPI_KIND_RECEIVE || kind == HEDDLE_MPI_KIND_PROBE ||
           kind == HEDDLE_MPI_KIND_WAIT;
}

static bool waits_each_time(const exchanges *sum)
{
    const hd_mpi_site_record *site = sum->costliest_receive;
    return site && site->usual_calls >= NEARLY_EVERY_CALL * (double)site->calls;
}

static exchanges sum_exchanges(hd_segment_image *image, uint32_t thread)
{
    exchanges sum = {0};
    hd_records sites =
        hd_segment_image_table(image, HD_KIND_MPI_SITE, thread, sizeof(hd_mpi_site_record));
    for (uint32_t i = 0; i < sites.count; i++) {
        const hd_mpi_site_record *site = (const hd_mpi_site_record *)sites.records + i;
        if (!site->calls || site->function >= HEDDLE_MPI_FUNCTIONS)
            continue;
        heddle_mpi_kind kind = hd_mpi_descriptions[site->function].kind;
        if (is_receive(kind) &&
            (!sum.costliest_receive || site->timed_ns > sum.costliest_receive->timed_ns))
            sum.costliest_receive = site;
        if (kind == HEDDLE_MPI_KIND_TRANSFER || kind == HEDDLE_MPI_KIND_OTHER ||
            kind == HEDDLE_MPI_KIND_CONVERSION)
            continue;
        sum.time_ns += (double)(site->timed_ns + site->sampled_ns);
        if (!(hd_mpi_descriptions[site->function].flags & HEDDLE_MPI_NONBLOCKING))
            sum.calls += (double)site->calls;
        sum.bytes += (double)site->bytes;
        sum.with_all |= kind == HEDDLE_MPI_KIND_COLLECTIVE || kind == HEDDLE_MPI_KIND_EPOCH ||
                        kind == HEDDLE_MPI_KIND_NEW_COMM;
    }
    return sum;
}

static void read_peers(const reading *read, uint32_t thread)
{
    hd_records peers =
        hd_segment_image_table(read->image, HD_KIND_MPI_PEER, thread, sizeof(hd_mpi_peer_record));
    for (uint32_t i = 0; i < peers.count; i++) {
        const hd_mpi_peer_record *peer = (const hd_mpi_peer_record *)peers.records + i;
        if (peer->messages && peer->rank >= 0 && peer->rank < HD_RANKS_MAX)
            g_array_append_vals(read->waits->peers,
                                &(int32_t){read->waits->first_rank + peer->rank}, 1);
    }
}

static hd_records rounds_of(hd_segment_image *image)
{
    return hd_segment_image_table(image, HD_KIND_ROUND, HD_OWNER_PROCESS, sizeof(hd_round_record));
}

static hd_records lead_ups_of(hd_segment_image *image, uint32_t thread)
{
    return hd_segment_image_table(image, HD_KIND_LEAD_UP, thread, sizeof(hd_lead_up_record));
}

/* The profile has foreseen the paths of the totals. */
void hd_rank_waits_foresee(hd_merge *merge, const hd_merged_process *merged)
{
    uint32_t rounds = rounds_of(merged->image).count;
    uint32_t threads = hd_segment_image_threads(merged->image).count;
    for (uint32_t thread = 0; thread < threads; thread++) {
        hd_records log = lead_ups_of(merged->image, thread);
        for (uint32_t i = 0; i < log.count; i++) {
            const hd_lead_up_record *record = (const hd_lead_up_record *)log.records + i;
            if (record->round && record->round <= rounds)
                hd_naming_path(merge->naming, record->path);
        }
    }
}

static void read_lead_ups(const reading *read, uint32_t thread)
{
    hd_records log = lead_ups_of(read->image, thread);
    GArray *lead_ups = read->waits->lead_ups;
    guint count = lead_ups->len;
    g_array_set_size(lead_ups, count + log.count);
    for (uint32_t i = 0; i < log.count; i++) {
        const hd_lead_up_record *record = (const hd_lead_up_record *)log.records + i;
        if (!record->round || record->round > read->waits->round_count)
            continue;
        hd_id path = hd_naming_path(read->naming, record->path);
        g_array_index(lead_ups, hd_lead_up, count++) = (hd_lead_up){
            record->round - 1, hd_activity_of(read->activities, path), (double)record->time_ns};
    }
    g_array_set_size(lead_ups, count);
}

/* What a bin that drew a total shows. */
typedef struct {
    bool starts_mpi, is_seen;
    hd_id activity; /* 0 in MPI */
} meaning;

/* Returns a meaning for each total. */
static meaning *read_totals(const reading *read, hd_records totals)
{
    meaning *meanings = g_new0(meaning, totals.count + 1);
    GArray *work = g_array_set_size(read->waits->work, totals.count);
    guint count = 0;
    double mpi_ns = 0, team_idle_ns = 0;
    for (uint32_t i = 0; i < totals.count; i++) {
        const hd_total_record *total = (const hd_total_record *)totals.records + i;
        if (!hd_total_is_charged(total))
            continue;
        hd_id path = hd_naming_path(read->naming, total->path);
        meaning *means = &meanings[i];
        means->is_seen = !hd_path_is(read->roles, path,
                                     HD_ROLE_MPI_EDGE | HD_ROLE_MPI_ROUND | HD_ROLE_UNSAMPLED);
        means->starts_mpi = !means->is_seen && hd_path_is(read->roles, path, HD_ROLE_MPI_START);
        if (!means->is_seen && hd_path_is(read->roles, path, HD_ROLE_UNSAMPLED))
            continue;
        if (!hd_is_communication(read->roles, path, total->state)) {
            means->activity = hd_activity_of(read->activities, path);
            g_array_index(work, hd_amount, count++) =
                (hd_amount){means->activity, (double)total->time_ns};
        } else if (!hd_path_is(read->roles, path, HD_ROLE_MPI_EDGE)) {
            mpi_ns += (double)total->time_ns;
            team_idle_ns += (double)total->idle_ns;
        }
    }
    g_array_set_size(work, count);
    read->waits->threads_held = 1 + (mpi_ns > 0 ? team_idle_ns / mpi_ns : 0);
    return meanings;
}

/* The last bin of MPI_Init. Time that was owed may have put a few bins of it among later work, or
 * the reverse, so this is where its bins lead all others by most. */
static uint32_t end_of_start_up(hd_records bins, const meaning *meanings, uint32_t totals)
{
    uint32_t end = 0;
    int64_t lead = 0, greatest_lead = 0;
    for (uint32_t i = 0; i < bins.count; i++) {
        const hd_bin_record *bin = (const hd_bin_record *)bins.records + i;
        if (bin->total >= totals)
            continue;
        const meaning *means = &meanings[bin->total];
        lead = MAX(lead + (means->starts_mpi - means->is_seen) * (int64_t)bin->filled, 0);
        if (lead > greatest_lead) {
            greatest_lead = lead;
            end = i;
        }
    }
    return end;
}

/* Also lays the thread's bins on the job's moments, from the end of its MPI_Init. */
static void read_caller(const reading *read, uint32_t thread, double bin_ns, double wall_ns)
{
    hd_records totals =
        hd_segment_image_table(read->image, HD_KIND_TOTAL, thread, sizeof(hd_total_record));
    hd_records bins =
        hd_segment_image_table(read->image, HD_KIND_BIN, thread, sizeof(hd_bin_record));
    g_autofree meaning *meanings = read_totals(read, totals);
    double moment_ns = MAX(wall_ns / HD_MOMENTS, HD_MILLISECOND);
    double filled_ns = bin_ns / HD_BIN_FULL;
    bins.count = MIN(bins.count, HD_TIMELINE_BINS);
    uint32_t start = end_of_start_up(bins, meanings, totals.count), count = 0;
    GArray *sightings = g_array_set_size(read->waits->sightings, bins.count);
    for (uint32_t i = start; i < sightings->len; i++) {
        const hd_bin_record *bin = (const hd_bin_record *)bins.records + i;
        if (!bin->filled || bin->total >= totals.count)
            continue;
        const meaning *means = &meanings[bin->total];
        g_array_index(sightings, hd_sighting, count) =
            (hd_sighting){(uint32_t)MIN((i - start) * bin_ns / moment_ns, HD_MOMENTS - 1),
                          means->activity, filled_ns * bin->filled};
        count += means->is_seen;
    }
    g_array_set_size(sightings, count);
}

bool hd_rank_waits_read(hd_rank_waits *waits, hd_merge *merge, const hd_merged_process *merged,
                        hd_path_roles *roles, hd_activities *activities)
{
    hd_segment_image *image = merged->image;
    if (!hd_segment_image_mpi(image))
        return false;
    hd_records rounds = rounds_of(image);
    *waits = (hd_rank_waits){.process = merged->index,
                             .rank = merged->process->rank,
                             .first_rank = merged->first_rank,
                             .rounds = rounds.records,
                             .round_count = rounds.count,
                             .lead_ups = g_array_new(FALSE, FALSE, sizeof(hd_lead_up)),
                             .work = hd_amounts_new(),
                             .sightings = g_array_new(FALSE, FALSE, sizeof(hd_sighting)),
                             .peers = g_array_new(FALSE, FALSE, sizeof(int32_t))};
    reading read = {waits, merge->naming, image, roles, activities};
    uint32_t caller = 0;
    hd_records threads = hd_segment_image_threads(image);
    for (uint32_t thread = 0; thread < threads.count; thread++) {
        exchanges sum = sum_exchanges(image, thread);
        waits->exchanges_with_all |= sum.with_all;
        if (sum.calls > 0 && sum.time_ns >= waits->exchange_ns) {
            caller = thread;
            waits->exchange_ns = sum.time_ns;
            waits->calls = sum.calls;
            waits->bytes = sum.bytes;
            waits->waits_each_time = waits_each_time(&sum);
        }
        read_peers(&read, thread);
        read_lead_ups(&read, thread);
    }
    waits->threads_held = 1;
    if (!threads.count)
        return true;
    read_caller(&read, caller, (double)((const hd_thread_record *)threads.records)[caller].bin_ns,
                (double)merge->job->wall_ns);
    return true;
}

void hd_rank_waits_clear(hd_rank_waits *waits)
{
    g_clear_pointer(&waits->lead_ups, g_array_unref);
    g_clear_pointer(&waits->work, g_array_unref);
    g_clear_pointer(&waits->sightings, g_array_unref);
    g_clear_pointer(&waits->peers, g_array_unref);
}
