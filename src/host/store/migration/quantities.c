#include "host/store/migration/quantities.h"

#include "core/metrics/list.h"
#include "host/store/packing.h"
#include "host/store/thread_codec.h"

static const hd_metric *const quantities[] = {
    &hd_metric_heap,           &hd_metric_allocations, &hd_metric_allocated, &hd_metric_gpu,
    &hd_metric_launches,       &hd_metric_copied,      &hd_metric_leaked,    &hd_metric_reachable,
    &hd_metric_runtime_leaked, &hd_metric_copies,      &hd_metric_gpu_wait,  &hd_metric_gpu_idle};

const hd_metric *hd_quantity_of_format_1(uint32_t slot)
{
    return slot < G_N_ELEMENTS(quantities) ? quantities[slot] : NULL;
}

static bool execute(sqlite3 *database, const char *statement)
{
    return sqlite3_exec(database, statement, NULL, NULL, NULL) == SQLITE_OK;
}

static bool describe_if_used(sqlite3 *database, const hd_metric *metric)
{
    char *insert = sqlite3_mprintf(
        "INSERT INTO temp.metrics SELECT %d + (SELECT count(*) FROM temp.metrics), %Q, %Q, %Q, %d,"
        " %d WHERE EXISTS (SELECT 1 FROM main.amounts WHERE metric = %Q)",
        HD_BASIC_METRICS, metric->name, metric->words, metric->source, metric->unit, metric->kind,
        metric->name);
    bool ok = insert && execute(database, insert);
    sqlite3_free(insert);
    return ok;
}

/* A process had a blob for each quantity, with pairs of a path and an amount. */
static bool add_blob(sqlite3_stmt *row, void *costs)
{
    g_auto(hd_unpacker) numbers = hd_column_numbers(row, 1);
    for (uint32_t left = hd_unpack_count(&numbers, 2); left > 0; left--) {
        hd_id path = (hd_id)hd_unpack_below(&numbers, G_MAXUINT32);
        hd_cost *cost = hd_costs_append(costs, &(hd_cost){.path = path, .physical = path});
        hd_cost_values(cost)[hd_column_count(row, 0)] = hd_unpack_number(&numbers);
    }
    return !numbers.failed;
}

static bool convert_process(sqlite3_stmt *row, void *database)
{
    sqlite3_int64 process = sqlite3_column_int64(row, 0);
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    hd_costs *costs =
        hd_thread_profiles_add(threads, HD_BASIC_METRICS + G_N_ELEMENTS(quantities))->costs;
    g_autofree char *blobs =
        g_strdup_printf("SELECT id, amounts FROM temp.metrics CROSS JOIN main.process_amounts"
                        " ON metric = name AND process = %lld",
                        process);
    g_autoptr(sqlite3_stmt) insert = NULL;
    if (!hd_each_row(database, blobs, add_blob, costs) ||
        sqlite3_prepare_v2(database, "INSERT INTO temp.exact_profiles VALUES(?, ?)", -1, &insert,
                           NULL) != SQLITE_OK)
        return false;
    g_autoptr(GByteArray) packed = hd_threads_pack(threads);
    sqlite3_bind_int64(insert, 1, process);
    sqlite3_bind_blob64(insert, 2, packed->data, packed->len, SQLITE_TRANSIENT);
    return sqlite3_step(insert) == SQLITE_DONE;
}

bool hd_migrate_quantities(sqlite3 *database)
{
    if (!hd_database_has_table(database, "amounts"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(quantities); i++) {
        if (!describe_if_used(database, quantities[i]))
            return false;
    }
    return execute(database, "INSERT INTO temp.amounts SELECT id, 1, path, 0, 0, amount"
                             " FROM main.amounts LEFT JOIN temp.metrics ON name = metric") &&
           (!hd_database_has_table(database, "process_amounts") ||
            hd_each_row(database, "SELECT DISTINCT process FROM main.process_amounts",
                        convert_process, database));
}
