#include "host/store/sums.h"

#include "core/metrics/list.h"
#include "host/store/steps.h"

void hd_sums_write(hd_writer *writer, uint32_t step, const hd_costs *sums)
{
    for (hd_metric_id metric = HD_BASIC_METRICS; metric < sums->width; metric++) {
        for (guint i = 0; i < sums->len; i++) {
            const hd_cost *cost = hd_cost_at(sums, i);
            if (hd_cost_values(cost)[metric])
                HD_WRITE_ROW(writer, "amounts", HD_INT(metric), HD_INT(step), HD_INT(cost->path),
                             HD_INT(cost->physical ^ cost->path), HD_INT(cost->state),
                             HD_INT(hd_cost_values(cost)[metric]));
        }
    }
}

static bool add_amount(sqlite3_stmt *row, const hd_job *job, hd_metric_kind kind, hd_costs *sums)
{
    uint64_t metric = hd_column_count(row, 0), path = hd_column_count(row, 1),
             physical = hd_column_count(row, 2) ^ path, state = hd_column_count(row, 3);
    if (metric < HD_BASIC_METRICS || metric >= job->metrics->len ||
        MAX(path, physical) >= job->paths->paths->len || state >= HD_STATE_COUNT)
        return false;
    if (hd_metric_at(job->metrics, metric)->kind == kind)
        hd_cost_values(hd_costs_sum_for(sums, path, physical, state))[metric] +=
            hd_column_count(row, 4);
    return true;
}

hd_costs *hd_sums_read(hd_recording *recording, hd_metric_kind kind, GError **error)
{
    const hd_job *job = recording->job;
    guint width = hd_metrics_width(job->metrics, kind);
    if (kind == HD_METRIC_SAMPLED && width == job->costs->width)
        return hd_costs_ref(job->costs);
    g_autoptr(hd_costs) sums = hd_costs_new(width);
    if (kind == HD_METRIC_SAMPLED)
        hd_costs_add_all(sums, job->costs);
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording,
        "SELECT metric, path, physical_xor, state, amount FROM amounts WHERE" HD_IN_STEPS);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));)
        rows.failed = !add_amount(row, job, kind, sums);
    if (rows.failed) {
        hd_database_damaged(recording->path, error);
        return NULL;
    }
    hd_costs_sort(sums);
    return g_steal_pointer(&sums);
}

bool hd_sums_have(hd_recording *recording, hd_metric_id metric)
{
    g_autoptr(sqlite3_stmt) row = hd_find_row(
        recording->database, "SELECT 1 FROM amounts WHERE metric = ?1 AND ?2 IN (0, step)", metric,
        recording->step);
    /* Damage is for the reading proper to report. */
    return metric != HD_NO_METRIC &&
           (metric < HD_BASIC_METRICS || row ||
            metric == hd_metrics_find(recording->job->metrics, hd_metric_kernel.name) ||
            !hd_database_was_intact(recording->database));
}
