#include "host/store/read_job.h"

#include "host/store/finding_codec.h"

static bool read_id(sqlite3_stmt *row, int column, guint limit, hd_id *id)
{
    *id = (hd_id)sqlite3_column_int64(row, column);
    return (uint64_t)sqlite3_column_int64(row, column) < limit;
}

static bool load_outcome(sqlite3_stmt *row, void *context)
{
    hd_job *job = context;
    job->wall_ns = hd_column_count(row, 0);
    if (sqlite3_column_type(row, 1) != SQLITE_NULL)
        job->exit_status = sqlite3_column_int(row, 1);
    job->ranks = sqlite3_column_int(row, 2);
    return job->ranks > 0;
}

/* Entries are added in the order of their ids, so each must be given the id that it had. */
static bool load_file(sqlite3_stmt *row, void *context)
{
    hd_paths *paths = ((hd_job *)context)->paths;
    return hd_paths_add_file(paths, hd_column_text(row, 1)) == hd_column_count(row, 0);
}

static bool load_function(sqlite3_stmt *row, void *context)
{
    hd_paths *paths = ((hd_job *)context)->paths;
    hd_id kind;
    if (!read_id(row, 3, HD_FRAME_KINDS, &kind))
        return false;
    hd_function function = {
        .name = hd_column_text(row, 1), .module = hd_column_text(row, 2), .kind = kind};
    uint64_t id = hd_column_count(row, 0);
    return hd_paths_add_distinct_function(paths, function, id) == id;
}

static bool load_site(sqlite3_stmt *row, void *context)
{
    hd_paths *paths = ((hd_job *)context)->paths;
    hd_site site = {.line = (uint32_t)hd_column_count(row, 3),
                    .inlined = sqlite3_column_int(row, 4)};
    return read_id(row, 1, paths->functions->len, &site.function) &&
           read_id(row, 2, paths->files->len, &site.file) &&
           hd_paths_add_site(paths, site) == hd_column_count(row, 0);
}

static bool load_path(sqlite3_stmt *row, void *context)
{
    hd_paths *paths = ((hd_job *)context)->paths;
    hd_id parent, site;
    return read_id(row, 1, paths->paths->len, &parent) &&
           read_id(row, 2, paths->sites->len, &site) &&
           hd_paths_add_path(paths, parent, site) == hd_column_count(row, 0);
}

static bool load_metric(sqlite3_stmt *row, void *context)
{
    hd_metric metric = {.unit = (hd_unit)hd_column_count(row, 4),
                        .kind = (hd_metric_kind)hd_column_count(row, 5)};
    g_strlcpy(metric.name, hd_column_text(row, 1), sizeof metric.name);
    g_strlcpy(metric.words, hd_column_text(row, 2), sizeof metric.words);
    g_strlcpy(metric.source, hd_column_text(row, 3), sizeof metric.source);
    return hd_metrics_add(((hd_job *)context)->metrics, &metric) == hd_column_count(row, 0);
}

static bool load_cost(sqlite3_stmt *row, void *context)
{
    hd_job *job = context;
    hd_cost cost = {0};
    for (int metric = 0; metric < HD_BASIC_METRICS; metric++)
        cost.values[metric] = hd_column_count(row, 3 + metric);
    hd_id state;
    if (!read_id(row, 0, job->paths->paths->len, &cost.path) ||
        !read_id(row, 1, job->paths->paths->len, &cost.physical) ||
        !read_id(row, 2, HD_STATE_COUNT, &state))
        return false;
    cost.state = state;
    hd_costs_append(job->costs, &cost);
    return true;
}

static bool load_process(sqlite3_stmt *row, void *context)
{
    hd_job *job = context;
    hd_process process = {
        .rank = sqlite3_column_int(row, 1),
        .pid = sqlite3_column_int(row, 2),
        .host = g_string_chunk_insert_const(job->texts, hd_column_text(row, 3)),
        .program = g_string_chunk_insert_const(job->texts, hd_column_text(row, 4)),
        .start_ns = hd_column_count(row, 5),
        .end_ns = hd_column_count(row, 6),
        .ending = (hd_ending)hd_column_count(row, 7),
        .ending_signal = sqlite3_column_int(row, 8),
        .threads = (uint32_t)hd_column_count(row, 9),
        .samples = {hd_column_count(row, 10), hd_column_count(row, 11), hd_column_count(row, 12)},
        .cpu_ns = hd_column_count(row, 13),
        .own_ns = hd_column_count(row, 14),
        .step = (uint32_t)hd_column_count(row, 20),
        .load = {hd_column_count(row, 21), hd_column_count(row, 22), hd_column_count(row, 23),
                 hd_column_count(row, 24), hd_column_count(row, 25), hd_column_count(row, 26),
                 hd_column_count(row, 27), hd_column_count(row, 28), hd_column_count(row, 38),
                 hd_column_count(row, 39)},
        .monitor_ns = hd_column_count(row, 29)};
    for (int state = 0; state < HD_STATE_COUNT; state++)
        process.state_ns[state] = hd_column_count(row, 15 + state);
    for (int use = 0; use < HD_TIME_USES; use++)
        process.account.ns[use] = hd_column_count(row, 30 + use);
    g_array_append_val(job->processes, process);
    return hd_column_count(row, 0) == job->processes->len - 1 && process.rank >= HD_NO_RANK &&
           process.rank < job->ranks && process.ending <= HD_ENDING_SIGNAL;
}

static bool load_findings(sqlite3_stmt *row, void *context)
{
    const void *blob = sqlite3_column_blob(row, 0);
    return hd_findings_unpack(blob, (size_t)sqlite3_column_bytes(row, 0),
                              ((hd_job *)context)->findings);
}

static bool load_notice(sqlite3_stmt *row, void *context)
{
    g_ptr_array_add(((hd_job *)context)->notices, g_strdup(hd_column_text(row, 0)));
    return true;
}

bool hd_job_load(sqlite3 *database, hd_job *job)
{
    static const struct {
        const char *query;
        hd_row_visitor *load;
    } tables[] = {
        {"SELECT wall_ns, exit, ranks FROM run", load_outcome},
        {"SELECT id, path FROM files ORDER BY id", load_file},
        {"SELECT functions.id, name, path, kind FROM functions"
         " JOIN modules ON modules.id = module ORDER BY functions.id",
         load_function},
        {"SELECT id, function, file, line, inlined FROM sites ORDER BY id", load_site},
        {"SELECT id, parent, site FROM paths ORDER BY id", load_path},
        {"SELECT id, name, words, source, unit, kind FROM metrics ORDER BY id", load_metric},
        {"SELECT path, physical, state, time_ns, cpu_ns, idle_ns, samples FROM costs", load_cost},
        {"SELECT id, rank, pid, host, program, start_ns, end_ns, ending, signal, threads, samples,"
         " complete, lost, cpu_ns, own_ns, work_ns, overhead_ns, waiting_ns, mpi_ns, blocked_ns,"
         " step, workers, runtime_ns, useful_ns, most_useful_ns, workers_own_ns, busiest_own_ns,"
         " runnable_ns, preempted_ns, monitor_ns, computing_ns, kernel_ns, io_ns, in_mpi_ns,"
         " for_others_ns, in_runtime_ns, no_processor_ns, asleep_ns, transfer_ns, unknown_workers"
         " FROM processes ORDER BY id",
         load_process},
        {"SELECT list FROM findings", load_findings},
        {"SELECT text FROM notices ORDER BY rowid", load_notice},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!hd_each_row(database, tables[i].query, tables[i].load, job))
            return false;
    }
    return true;
}
