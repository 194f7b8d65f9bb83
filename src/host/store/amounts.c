#include "host/store/amounts.h"

#include "host/store/packing.h"
#include "host/store/steps.h"

void hd_amounts_write_process(hd_writer *writer, hd_metric metric, uint32_t process,
                              const GArray *costs)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    hd_pack_number(numbers, costs->len);
    for (guint i = 0; i < costs->len; i++) {
        hd_pack_number(numbers, g_array_index(costs, hd_cost, i).path);
        hd_pack_number(numbers, g_array_index(costs, hd_cost, i).time_ns);
    }
    g_autoptr(GByteArray) packed = hd_pack_finish(numbers);
    HD_WRITE_ROW(writer, "process_amounts", HD_TEXT(hd_metric_name(metric)), HD_INT(process),
                 HD_BLOB(packed->data, packed->len));
}

void hd_amounts_write_sum(hd_writer *writer, hd_metric metric, uint32_t step, hd_id path,
                          uint64_t amount)
{
    HD_WRITE_ROW(writer, "amounts", HD_TEXT(hd_metric_name(metric)), HD_INT(path), HD_INT(amount),
                 HD_INT(step));
}

typedef struct {
    GArray *costs;
    hd_id path_count;
} reading;

static bool read_sum(sqlite3_stmt *row, void *context)
{
    const reading *into = context;
    uint64_t path = hd_column_count(row, 0);
    hd_cost cost = hd_amount_cost((hd_id)path, hd_column_count(row, 1));
    g_array_append_val(into->costs, cost);
    return path < into->path_count;
}

static bool read_blob(sqlite3_stmt *row, void *context)
{
    const reading *into = context;
    const void *blob = sqlite3_column_blob(row, 0);
    g_auto(hd_unpacker) numbers = hd_unpack_start(blob, (size_t)sqlite3_column_bytes(row, 0));
    for (uint32_t left = hd_unpack_count(&numbers, 2); left > 0; left--) {
        hd_id path = (hd_id)hd_unpack_below(&numbers, into->path_count);
        hd_cost cost = hd_amount_cost(path, hd_unpack_number(&numbers));
        g_array_append_val(into->costs, cost);
    }
    return !numbers.failed;
}

static bool read_costs(hd_recording *recording, const char *query, hd_row_visitor *visit,
                       GArray *costs, GError **error)
{
    reading into = {costs, recording->job->paths->paths->len};
    return hd_each_row_of_steps(recording, query, visit, &into) ||
           hd_database_damaged(recording->path, error);
}

GArray *hd_amounts_read_sums(hd_recording *recording, hd_metric metric, GError **error)
{
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(hd_cost));
    g_autofree char *query =
        g_strdup_printf("SELECT path, amount FROM amounts WHERE metric = '%s' AND" HD_IN_STEPS,
                        hd_metric_name(metric));
    return read_costs(recording, query, read_sum, costs, error) ? g_steal_pointer(&costs) : NULL;
}

GArray *hd_amounts_read_process(hd_recording *recording, hd_metric metric, uint32_t process,
                                GError **error)
{
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    g_autofree char *query =
        g_strdup_printf("SELECT amounts FROM process_amounts WHERE metric = '%s' AND process = %u",
                        hd_metric_name(metric), hd_recording_process_id(recording, process));
    return read_costs(recording, query, read_blob, hd_thread_profiles_add(threads)->costs, error)
               ? g_steal_pointer(&threads)
               : NULL;
}

bool hd_amounts_exist(hd_recording *recording, hd_metric metric)
{
    g_autoptr(GArray) costs = hd_amounts_read_sums(recording, metric, NULL);
    /* Damage is for the reading proper to report. */
    return !costs || costs->len > 0;
}
