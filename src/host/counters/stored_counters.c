#include "host/counters/stored_counters.h"

#include "host/store/steps.h"

void hd_counter_uses_add(GArray *uses, const hd_counter_use *more)
{
    guint index = 0;
    while (index < uses->len && g_array_index(uses, hd_counter_use, index).metric != more->metric)
        index++;
    if (index == uses->len)
        g_array_append_vals(uses, &(hd_counter_use){.metric = more->metric}, 1);
    g_array_index(uses, hd_counter_use, index).enabled_ns += more->enabled_ns;
    g_array_index(uses, hd_counter_use, index).running_ns += more->running_ns;
}

GArray *hd_counters_read(hd_recording *recording, GError **error)
{
    const hd_metrics *metrics = recording->job->metrics;
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(hd_counter_use));
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording,
        "SELECT name, enabled_ns, running_ns FROM counters WHERE" HD_IN_STEPS "ORDER BY rowid");
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        hd_counter_use use = {hd_metrics_find(metrics, hd_column_text(row, 0)),
                              hd_column_count(row, 1), hd_column_count(row, 2)};
        rows.failed = use.metric == HD_NO_METRIC ||
                      hd_metric_at(metrics, use.metric)->kind != HD_METRIC_SAMPLED;
        if (!rows.failed)
            hd_counter_uses_add(uses, &use);
    }
    if (rows.failed)
        hd_database_damaged(recording->path, error);
    return rows.failed ? NULL : g_steal_pointer(&uses);
}
