#include "host/memory/stored_memory.h"

#include "host/store/steps.h"

#define SERIES_UNIT_BYTES 4096
#define MOST_UNITS (1ULL << 44)
#define MOST_PERIOD_NS (1ULL << 56)

enum {
    PROCESS,
    PEAK,
    SWAPPED,
    FALLEN,
    FAULTS,
    MAJOR_FAULTS,
    PAGE,
    KERNEL,
    FILLING,
    REFAULT,
    REFAULT_PATH,
    LIMIT,
    LIMIT_SOURCE,
    LIMIT_SCOPE,
    GROWN,
    GROWN_NS,
    GROWN_DATA,
    GROWTH_PATH,
    STEP,
    SERIES
};

GByteArray *hd_memory_history_pack(const hd_memory_history *history)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    hd_pack_number(numbers, history->period_ns);
    hd_pack_number(numbers, history->count);
    for (uint32_t i = 0; i < history->count; i++)
        hd_pack_number(numbers, history->periods[i].resident_bytes / SERIES_UNIT_BYTES);
    return hd_pack_finish(numbers);
}

static bool unpack_history(sqlite3_stmt *row, hd_memory_history *history)
{
    g_auto(hd_unpacker) numbers = hd_column_numbers(row, SERIES);
    history->period_ns = hd_unpack_below(&numbers, MOST_PERIOD_NS);
    history->count = (uint32_t)hd_unpack_below(&numbers, HD_MEMORY_PERIODS + 1);
    for (uint32_t i = 0; i < history->count; i++)
        history->periods[i] = (hd_memory_period){
            .resident_bytes = hd_unpack_below(&numbers, MOST_UNITS) * SERIES_UNIT_BYTES};
    return !numbers.failed && history->period_ns && history->count;
}

void hd_memory_write(hd_writer *writer, uint32_t step, uint32_t process, const hd_memory_use *use,
                     hd_buffer packed_history)
{
    HD_WRITE_ROW(writer, "memory", HD_INT(process), HD_INT(use->peak_bytes),
                 HD_INT(use->swapped_bytes), HD_INT(use->fallen_bytes), HD_INT(use->faults),
                 HD_INT(use->major_faults), HD_INT(use->page_bytes), HD_INT(use->kernel_ns),
                 HD_INT(use->filling_ns), HD_INT(use->refault_ns), HD_INT(use->refault_path),
                 HD_INT(use->limit.bytes), HD_INT(use->limit.source), HD_INT(use->limit.scope),
                 HD_INT(use->steady.bytes), HD_INT(use->steady.ns), HD_INT(use->steady.data_bytes),
                 HD_INT(use->steady.path), HD_INT(step));
    HD_WRITE_ROW(writer, "memory_series", HD_INT(process),
                 HD_BLOB(packed_history.next, hd_buffer_size(&packed_history)));
}

/* NULL if the row names no counted process. */
static const hd_process *process_of(const hd_recording *recording, sqlite3_stmt *row)
{
    const GArray *processes = recording->job->processes;
    uint64_t index = hd_column_count(row, PROCESS) - hd_recording_process_id(recording, 0);
    const hd_process *process =
        index < processes->len ? &g_array_index(processes, hd_process, index) : NULL;
    return process && process->rank != HD_NO_RANK ? process : NULL;
}

static bool read_use(const hd_recording *recording, sqlite3_stmt *row, hd_memory_use *use)
{
    const hd_process *process = process_of(recording, row);
    guint paths = recording->job->paths->paths->len;
    if (!process || hd_column_count(row, REFAULT_PATH) >= paths ||
        hd_column_count(row, GROWTH_PATH) >= paths ||
        hd_column_count(row, LIMIT_SOURCE) >= HD_LIMIT_SOURCES)
        return false;
    *use = (hd_memory_use){
        .rank = process->rank,
        .step = process->step,
        .host = process->host,
        .start_ns = process->start_ns,
        .end_ns = process->end_ns,
        .peak_bytes = hd_column_count(row, PEAK),
        .swapped_bytes = hd_column_count(row, SWAPPED),
        .fallen_bytes = hd_column_count(row, FALLEN),
        .faults = hd_column_count(row, FAULTS),
        .major_faults = hd_column_count(row, MAJOR_FAULTS),
        .page_bytes = hd_column_count(row, PAGE),
        .kernel_ns = hd_column_count(row, KERNEL),
        .filling_ns = hd_column_count(row, FILLING),
        .refault_ns = hd_column_count(row, REFAULT),
        .refault_path = (hd_id)hd_column_count(row, REFAULT_PATH),
        .limit = {hd_column_count(row, LIMIT), (uint32_t)hd_column_count(row, LIMIT_SOURCE),
                  (uint32_t)hd_column_count(row, LIMIT_SCOPE)},
        .steady = {hd_column_count(row, GROWN), hd_column_count(row, GROWN_NS),
                   hd_column_count(row, GROWN_DATA), (hd_id)hd_column_count(row, GROWTH_PATH)}};
    return true;
}

static bool visit_rows(hd_recording *recording, const char *query, const hd_rank_set *ranks,
                       hd_memory_visitor *visit, void *context, GError **error)
{
    g_auto(hd_rows) rows = hd_rows_of_steps(recording, query);
    hd_memory_history history = {0};
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        hd_memory_use use;
        rows.failed = !read_use(recording, row, &use);
        if (rows.failed || (ranks && !hd_rank_set_contains(ranks, use.rank)))
            continue;
        rows.failed = sqlite3_column_count(row) > SERIES && !unpack_history(row, &history);
        if (!rows.failed)
            visit(&use, &history, context);
    }
    return !rows.failed || hd_database_damaged(recording->path, error);
}

#define ALL_ROWS "SELECT * FROM memory WHERE" HD_IN_STEPS

static void append(const hd_memory_use *use, G_GNUC_UNUSED const hd_memory_history *history,
                   void *uses)
{
    g_array_append_vals(uses, use, 1);
}

bool hd_memory_is_recorded(hd_recording *recording)
{
    g_auto(hd_rows) rows = hd_rows_of_steps(recording, ALL_ROWS "LIMIT 1");
    return hd_rows_next(&rows) != NULL;
}

static GArray *read_all(hd_recording *recording, GError **error)
{
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(hd_memory_use));
    return visit_rows(recording, ALL_ROWS "ORDER BY process", NULL, append, uses, error)
               ? g_steal_pointer(&uses)
               : NULL;
}

GArray *hd_memory_read_if_notable(hd_recording *recording, GError **error)
{
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording,
        ALL_ROWS "AND (grown_bytes > peak_bytes / 50 OR swapped_bytes OR refault_ns >"
                 " filling_ns OR max(faults * page_bytes, fallen_bytes) > 2 * peak_bytes) LIMIT 1");
    return hd_rows_next(&rows) || rows.failed ? read_all(recording, error)
                                              : g_array_new(FALSE, FALSE, sizeof(hd_memory_use));
}

static void keep_larger(const hd_memory_use *use, G_GNUC_UNUSED const hd_memory_history *history,
                        void *largest)
{
    if (use->peak_bytes > ((hd_memory_use *)largest)->peak_bytes)
        *(hd_memory_use *)largest = *use;
}

bool hd_memory_read_largest(hd_recording *recording, const hd_rank_set *ranks, hd_memory_use *use,
                            GError **error)
{
    *use = (hd_memory_use){0};
    return visit_rows(recording,
                      ranks ? ALL_ROWS "ORDER BY process"
                            : ALL_ROWS "ORDER BY peak_bytes DESC, process LIMIT 1",
                      ranks, keep_larger, use, error);
}

bool hd_memory_each(hd_recording *recording, const hd_rank_set *ranks, hd_memory_visitor *visit,
                    void *context, GError **error)
{
    return visit_rows(
        recording,
        "SELECT * FROM memory LEFT JOIN memory_series USING(process) WHERE" HD_IN_STEPS
        "ORDER BY process",
        ranks, visit, context, error);
}
