/* Adds each process's input and output to the recording, and fills in the metrics of I/O. */
#include "core/base/attributes.h"
#include "core/metrics/list.h"
#include "host/account/accounting.h"
#include "host/io/formatting.h"
#include "host/io/stored_io.h"
#include "host/merge/part.h"

#include <limits.h>
#include <string.h>

#define UNSEEN_NAME "[not seen]"
/* Less is the work of the loader and of libc, which read and write a little for themselves. */
#define LEAST_UNSEEN_READ (256 << 10)
#define UNSEEN_READ_OF_A_MODULE 1024
#define LEAST_UNSEEN_WRITTEN 4096

/* Ranks that exchange so little in each collective call do it too often, whoever comes late. */
#define SMALL_COLLECTIVE_BYTES (64 << 10)
#define MANY_COLLECTIVE_CALLS 1000

typedef struct {
    hd_accountant accountant;
    hd_formatting *formatting;
    /* The rest is the leader's. */
    hd_io_profile *profile;
    /* For each collective transfer: in `time_ns` the least of any rank, in `samples` how many. */
    hd_costs *collectives;
} io_part;

static hd_records table_of(const hd_merged_process *merged, uint32_t kind, size_t record_size)
{
    return hd_segment_image_table(merged->image, kind, HD_OWNER_PROCESS, record_size);
}

/* NULL for a process whose I/O was not measured. */
static const hd_io_process_record *record_of(const hd_merged_process *merged)
{
    hd_records table = table_of(merged, HD_KIND_IO_PROCESS, sizeof(hd_io_process_record));
    return table.count ? table.records : NULL;
}

static hd_records tallies_of(const hd_merged_process *merged)
{
    return table_of(merged, HD_KIND_IO_TALLY, sizeof(hd_io_tally_record));
}

static bool is_used(const hd_io_tally_record *tally)
{
    return tally->calls && tally->operation < HD_IO_PRINT;
}

static uint64_t unseen_bytes(const hd_merged_process *merged, hd_io_operation operation)
{
    const hd_io_process_record *record = record_of(merged);
    if (operation == HD_IO_WRITE)
        return record->unseen_written >= LEAST_UNSEEN_WRITTEN ? record->unseen_written : 0;
    uint64_t modules = table_of(merged, HD_KIND_MODULE, sizeof(hd_module_record)).count;
    return record->unseen_read >= LEAST_UNSEEN_READ + modules * UNSEEN_READ_OF_A_MODULE
               ? record->unseen_read
               : 0;
}

static hd_id unseen_path(hd_merge *merge)
{
    return hd_naming_extend(merge->naming, 0, hd_marker_frame(HD_MARKER_NO_PATH));
}

static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    if (!record_of(merged))
        return;
    hd_metrics_add(merge->job->metrics, &hd_metric_io);
    hd_metrics_add(merge->job->metrics, &hd_metric_read);
    hd_metrics_add(merge->job->metrics, &hd_metric_written);
    hd_records table = tallies_of(merged);
    const hd_io_tally_record *tallies = table.records;
    for (uint32_t i = 0; i < table.count; i++) {
        if (is_used(&tallies[i]))
            hd_naming_path(merge->naming, tallies[i].path);
    }
    if (unseen_bytes(merged, HD_IO_READ) || unseen_bytes(merged, HD_IO_WRITE))
        unseen_path(merge);
}

static hd_io_identity identity_of(hd_records files, hd_records names, uint32_t id)
{
    const hd_io_file_record *record =
        id < files.count ? (const hd_io_file_record *)files.records + id : NULL;
    const char *name =
        record && record->name < names.count ? (const char *)names.records + record->name : NULL;
    if (!name || !*name || !memchr(name, '\0', MIN(names.count - record->name, PATH_MAX)) ||
        record->kind >= HD_IO_UNSEEN)
        return (hd_io_identity){.name = "/*", .kind = HD_IO_FOLDER};
    return (hd_io_identity){name, record->kind, record->flags & ~(uint32_t)HD_IO_DESCRIBED,
                            record->file_system};
}

static GArray *rows_of(hd_merge *merge, const hd_merged_process *merged)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(hd_io_row));
    hd_records table = tallies_of(merged), names = table_of(merged, HD_KIND_IO_NAME, 1);
    hd_records files = table_of(merged, HD_KIND_IO_FILE, sizeof(hd_io_file_record));
    uint64_t rate = record_of(merged)->cycles_per_second;
    double life_ns = (double)(merged->process->end_ns - merged->process->start_ns);
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_io_tally_record *tally = (const hd_io_tally_record *)table.records + i;
        if (!is_used(tally))
            continue;
        double ns = rate ? (double)tally->cycles / (double)rate * HD_SECOND : 0;
        hd_io_row row = {identity_of(files, names, tally->file),
                         hd_naming_path(merge->naming, tally->path),
                         tally->operation,
                         tally->thread,
                         {.calls = tally->calls,
                          .failed = tally->failed,
                          .bytes = tally->bytes,
                          .time_ns = (uint64_t)MIN(ns, MIN(life_ns, (double)INT64_MAX))}};
        memcpy(row.counts.sizes, tally->sizes, sizeof tally->sizes);
        g_array_append_val(rows, row);
    }
    for (hd_io_operation operation = HD_IO_READ; operation <= HD_IO_WRITE; operation++) {
        hd_io_row row = {.file = {.name = UNSEEN_NAME, .kind = HD_IO_UNSEEN},
                         .operation = operation,
                         .counts.bytes = unseen_bytes(merged, operation)};
        if (!row.counts.bytes)
            continue;
        row.path = unseen_path(merge);
        g_array_append_val(rows, row);
    }
    return rows;
}

static void add_bytes(const hd_merge *merge, hd_merged_process *merged, const GArray *rows)
{
    hd_metric_id read = hd_metrics_find(merge->job->metrics, hd_metric_read.name);
    hd_metric_id written = hd_metrics_find(merge->job->metrics, hd_metric_written.name);
    for (guint i = 0; i < rows->len; i++) {
        const hd_io_row *row = &g_array_index(rows, hd_io_row, i);
        hd_metric_id metric = row->operation == HD_IO_READ ? read : written;
        if (row->counts.bytes && row->path && row->file.kind != HD_IO_CHANNEL &&
            metric < merged->exact->width)
            hd_cost_values(hd_costs_sum_for(merged->exact, row->path, row->path,
                                            HD_STATE_WORK))[metric] += row->counts.bytes;
    }
}

static bool is_mpi_transfer(const hd_function *function)
{
    return function->kind == HD_FRAME_MPI &&
           (strstr(function->name, "File_read") || strstr(function->name, "File_write"));
}

static bool is_collective(const hd_function *function)
{
    return strstr(function->name, "_all") || strstr(function->name, "_ordered");
}

static bool may_be_estimated(const hd_io_counts *counts)
{
    return counts->calls > HD_IO_QUICK_RUN && counts->time_ns / counts->calls < HD_IO_QUICK_NS;
}

/* The samples know two things that the wrappers do not: MPI's own work in a read or a write, and a
 * stall in a call that was not timed. `sampled` has the thread's time of both kinds, by path. */
static void add_sampled_time(GArray *rows, uint32_t thread, hd_costs *sampled)
{
    for (int pass = 0; sampled->len && pass < 2; pass++) {
        for (guint i = 0; i < rows->len; i++) {
            hd_io_row *row = &g_array_index(rows, hd_io_row, i);
            if (row->thread != thread ||
                !(row->file.flags & HD_IO_OF_MPI || may_be_estimated(&row->counts)))
                continue;
            hd_cost *sum = hd_costs_sum_for(sampled, row->path, row->path, HD_STATE_MPI);
            if (pass == 0)
                sum->cpu_ns += row->counts.time_ns;
            else if (sum->cpu_ns && sum->time_ns > sum->cpu_ns)
                row->counts.time_ns = (uint64_t)((double)row->counts.time_ns / (double)sum->cpu_ns *
                                                 (double)sum->time_ns);
        }
    }
}

typedef enum {
    OTHER_COST,
    UNPLACED_SLEEP,
    SLEEP_ON_FILE,
    WORK_ON_FILE,
    COST_SORTS
} cost_sort;

static cost_sort sort_of(hd_path_roles *roles, const hd_cost *cost)
{
    bool is_asleep = cost->state == HD_STATE_BLOCKED;
    if (hd_path_is(roles, cost->path, HD_ROLE_IO) && cost->state != HD_STATE_MPI)
        return is_asleep ? SLEEP_ON_FILE : WORK_ON_FILE;
    return is_asleep && hd_path_is(roles, cost->path, HD_ROLE_UNSAMPLED) ? UNPLACED_SLEEP
                                                                         : OTHER_COST;
}

/* Many sleeps on a quick disk end before the monitor can walk their stacks, and so have no place.
 * The wrappers have timed them, so what the calls' samples lack is taken from there. */
static void place_brief_sleeps(hd_path_roles *roles, hd_costs *costs, uint32_t thread,
                               const GArray *rows)
{
    double ns[COST_SORTS] = {0}, timed_ns = 0;
    for (guint i = 0; i < costs->len; i++)
        ns[sort_of(roles, hd_cost_at(costs, i))] += (double)hd_cost_at(costs, i)->time_ns;
    for (guint i = 0; ns[UNPLACED_SLEEP] > 0 && ns[SLEEP_ON_FILE] > 0 && i < rows->len; i++) {
        const hd_io_row *row = &g_array_index(rows, hd_io_row, i);
        if (row->thread == thread && row->operation < HD_IO_PRINT &&
            !(row->file.flags & HD_IO_OF_MPI) && hd_io_is_file_call(row->file.kind, row->operation))
            timed_ns += (double)row->counts.time_ns;
    }
    double moved_ns = MIN(timed_ns - ns[SLEEP_ON_FILE] - ns[WORK_ON_FILE], ns[UNPLACED_SLEEP]);
    uint64_t left_ns = 0;
    for (guint i = 0; moved_ns > 0 && i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        if (sort_of(roles, cost) != UNPLACED_SLEEP)
            continue;
        uint64_t own_ns = (uint64_t)(moved_ns * (double)cost->time_ns / ns[UNPLACED_SLEEP]);
        own_ns = MIN(own_ns, cost->time_ns - MIN(cost->cpu_ns + 1, cost->time_ns));
        cost->time_ns -= own_ns;
        left_ns += own_ns;
    }
    for (guint i = 0; left_ns > 0 && i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        if (sort_of(roles, cost) != SLEEP_ON_FILE || !cost->time_ns)
            continue;
        double share = (double)cost->time_ns / ns[SLEEP_ON_FILE];
        uint64_t own_ns = MIN((uint64_t)(share * (double)left_ns), left_ns);
        ns[SLEEP_ON_FILE] -= (double)cost->time_ns;
        cost->time_ns += own_ns;
        left_ns -= own_ns;
    }
}

/* Returns the thread's work apart from I/O. */
static uint64_t add_thread(io_part *part, const hd_merge *merge, hd_costs *costs, uint32_t thread,
                           GArray *rows, hd_costs *collectives)
{
    hd_metric_id metric = hd_metrics_find(merge->job->metrics, hd_metric_io.name);
    g_autoptr(hd_costs) sampled = hd_costs_new(HD_BASIC_METRICS);
    uint64_t other_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        if (!hd_path_is(part->accountant.roles, cost->path, HD_ROLE_IO)) {
            other_ns += cost->state == HD_STATE_WORK ? cost->cpu_ns : 0;
            continue;
        }
        uint64_t io_ns = hd_account_of_cost(&part->accountant, costs, i).ns[HD_TIME_IO];
        if (metric < costs->width)
            hd_cost_values(cost)[metric] = io_ns;
        const hd_function *function = hd_path_function(merge->job->paths, cost->path);
        hd_costs *sums =
            is_mpi_transfer(function) && is_collective(function) ? collectives : sampled;
        if (is_mpi_transfer(function) || cost->state == HD_STATE_BLOCKED)
            hd_costs_sum_for(sums, cost->path, cost->path, HD_STATE_MPI)->time_ns += io_ns;
    }
    add_sampled_time(rows, thread, sampled);
    uint64_t formatting_ns = hd_formatting_add_rows(part->formatting, costs, thread, rows);
    return other_ns - MIN(formatting_ns, other_ns);
}

static int by_thread(gconstpointer a, gconstpointer b)
{
    uint32_t first = ((const hd_io_row *)a)->thread, second = ((const hd_io_row *)b)->thread;
    return (first > second) - (first < second);
}

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    return g_new0(io_part, 1);
}

static void add(void *state, hd_merge *merge, hd_merged_process *merged)
{
    io_part *part = state;
    if (!record_of(merged))
        return;
    if (!part->formatting) {
        part->accountant = hd_accountant_for(merge->job);
        part->formatting = hd_formatting_new(part->accountant.roles);
    }
    g_autoptr(GArray) rows = rows_of(merge, merged);
    add_bytes(merge, merged, rows);
    uint64_t busiest_other_ns = 0;
    g_autoptr(hd_costs) collectives = hd_costs_new(HD_BASIC_METRICS);
    for (guint t = 0; t < merged->threads->len; t++) {
        hd_costs *costs = g_array_index(merged->threads, hd_thread_profile, t).costs;
        place_brief_sleeps(part->accountant.roles, costs, t, rows);
        uint64_t other_ns = add_thread(part, merge, costs, t, rows, collectives);
        busiest_other_ns = MAX(busiest_other_ns, other_ns);
    }
    hd_buffer_put_number(merged->note, busiest_other_ns);
    hd_buffer_put_number(merged->note, collectives->len);
    for (guint i = 0; i < collectives->len; i++)
        HD_BUFFER_PUT(merged->note, *hd_cost_at(collectives, i));
    hd_buffer_put_number(merged->note, rows->len);
    if (!rows->len)
        return;
    g_array_sort(rows, by_thread);
    for (guint i = 0; i < rows->len; i++) {
        HD_BUFFER_PUT(merged->note, g_array_index(rows, hd_io_row, i));
        hd_buffer_put_text(merged->note, g_array_index(rows, hd_io_row, i).file.name);
    }
    g_autoptr(GByteArray) packed = hd_io_pack_rows((const hd_io_row *)rows->data, rows->len);
    hd_buffer_put_block(merged->note, packed->data, packed->len);
}

static void collect(void *state, hd_merge *merge, const hd_merged_process *merged, hd_buffer *note)
{
    io_part *part = state;
    if (!part->profile) {
        part->profile = hd_io_profile_new();
        part->collectives = hd_costs_new(HD_BASIC_METRICS);
    }
    uint64_t other_ns = hd_buffer_take_number(note);
    part->profile->busiest_other_ns = MAX(part->profile->busiest_other_ns, other_ns);
    for (uint64_t left = hd_buffer_take_number(note); left > 0; left--) {
        const hd_cost *own = HD_BUFFER_TAKE(note, hd_cost);
        hd_cost *least = hd_costs_sum_for(part->collectives, own->path, own->path, HD_STATE_MPI);
        least->time_ns = least->samples++ ? MIN(least->time_ns, own->time_ns) : own->time_ns;
    }
    guint count = (guint)hd_buffer_take_number(note);
    if (!count)
        return;
    g_autofree hd_io_row *rows = g_new(hd_io_row, count);
    for (guint i = 0; i < count; i++) {
        rows[i] = *HD_BUFFER_TAKE(note, hd_io_row);
        rows[i].file.name = hd_buffer_take_text(note);
    }
    hd_io_profile_add(part->profile, merged->process->rank, rows, count);
    hd_io_write_process(merge->writer, merge->step, merged->index, merged->process->rank,
                        hd_buffer_take_block(note));
}

static void discard(void *state)
{
    io_part *part = state;
    g_clear_pointer(&part->profile, hd_io_profile_free);
    g_clear_pointer(&part->collectives, hd_costs_unref);
    g_clear_pointer(&part->formatting, hd_formatting_free);
    hd_accountant_clear(&part->accountant);
    g_free(part);
}

/* A collective call also waits for late ranks, which is not the file's doing. So many small ones
 * are given only the time that every rank spent in them. */
static void add_collective_time(const io_part *part, int32_t ranks)
{
    for (int pass = 0; part->collectives->len && pass < 2; pass++) {
        for (guint i = 0; i < part->profile->sites->len; i++) {
            hd_io_site *site = hd_io_site_at(part->profile, i);
            hd_cost *least =
                hd_costs_sum_for(part->collectives, site->path, site->path, HD_STATE_MPI);
            hd_io_counts *counts = &site->counts;
            if (pass == 0)
                least->cpu_ns += site->longest_ns;
            if (pass == 0 || least->samples < (uint64_t)ranks || least->time_ns <= least->cpu_ns ||
                counts->calls / site->threads < MANY_COLLECTIVE_CALLS ||
                counts->bytes / counts->calls >= SMALL_COLLECTIVE_BYTES || !least->cpu_ns)
                continue;
            double factor = (double)least->time_ns / (double)least->cpu_ns;
            counts->time_ns = (uint64_t)(factor * (double)counts->time_ns);
            site->longest_ns = (uint64_t)(factor * (double)site->longest_ns);
        }
    }
}

static void end(void *state, hd_merge *merge)
{
    const io_part *part = state;
    if (part->profile) {
        add_collective_time(part, merge->job->ranks);
        hd_io_write_profile(merge->writer, merge->step, part->profile);
    }
    discard(state);
}

const hd_part hd_part_io = {
    .begin = begin,
    .add = add,
    .end = end,
    .sharing = &(const hd_sharing){.foresee = foresee, .collect = collect, .discard = discard}};
