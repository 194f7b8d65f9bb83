/* What the GPU ran and what kept it idle, in the summary, and "gpu" in the JSON. */
#include "core/metrics/list.h"
#include "host/cuda/gpu_work.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"
#include "host/report/tree_rows.h"

#define WORK_ROWS 4
#define IDLE_ROWS 5
#define NOTABLY_IDLE 0.1
#define COARSE_SHARE 0.05

#define ROW(rows, index) (&g_array_index(rows, hd_gpu_row, index))

static const char *name_of(const hd_paths *paths, const hd_gpu_row *row)
{
    return row->function ? hd_paths_function(paths, row->function)->name : HD_NO_FRAME_NAME;
}

static void print_work(const hd_paths *paths, const hd_text *text, const hd_gpu_work *gpu)
{
    static const hd_column columns[] = {{"time", HD_COLUMN_NUMBER},
                                        {"waited", HD_COLUMN_NUMBER},
                                        {"count", HD_COLUMN_NUMBER},
                                        {"bytes", HD_COLUMN_NUMBER},
                                        {"kernel or copy", HD_COLUMN_NAME},
                                        {"from", HD_COLUMN_NAME},
                                        {"", HD_COLUMN_PLACE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(gpu->work->len, WORK_ROWS); i++) {
        const hd_gpu_row *row = ROW(gpu->work, i);
        hd_text_table_figure(table, hd_nanoseconds(row->time_ns));
        hd_text_table_figure(table, hd_nanoseconds(row->wait_ns));
        hd_text_table_figure(table, hd_count(row->launches + row->copies));
        hd_text_table_cell(table, "%s", row->bytes ? hd_bytes(row->bytes).text : "");
        hd_text_table_cell(table, "%s", name_of(paths, row));
        hd_text_table_cell(table, "%s", hd_site_name(paths, row->site));
        hd_text_table_take(table, hd_site_place(paths, row->site));
    }
    if (gpu->work->len > 0)
        hd_text_table_print(table, text);
    if (gpu->work->len > WORK_ROWS)
        hd_text_line(text, HD_STYLE_FAINT, "  and %u more: see --metric gpu",
                     gpu->work->len - WORK_ROWS);
}

static void print_losses(const hd_text *text, hd_gpu_losses losses)
{
    if (losses.dropped)
        hd_text_line(text, HD_STYLE_ADVICE,
                     "  CUPTI dropped %s: that work is missing, and its time counts as idle.",
                     hd_count_of(losses.dropped, "record").text);
    if (losses.untimed)
        hd_text_line(text, HD_STYLE_ADVICE,
                     "  %s had no times: that work is only counted, and its time counts as idle.",
                     hd_count_of(losses.untimed, "record").text);
    if (losses.unplaced)
        hd_text_line(text, HD_STYLE_ADVICE, "  %s matched no call: see [unknown launch].",
                     hd_count_of(losses.unplaced, "record").text);
}

static bool print_idleness(const hd_report *report, const hd_text *text, const hd_gpu_work *gpu,
                           GError **error)
{
    const hd_gpu_row *total = &gpu->total;
    if ((double)total->idle_ns <= NOTABLY_IDLE * (double)total->time_ns)
        return true;
    hd_filter filter = {.ranks = report->filter.ranks,
                        .metric = hd_metrics_find(report->job->metrics, hd_metric_gpu_idle.name)};
    g_autoptr(hd_report) idleness = hd_report_new(report->recording, &filter, error);
    if (!idleness)
        return false;
    idleness->least_share = COARSE_SHARE;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_STRONG, "The GPU was idle for %s%s, while the host was here:",
                 gpu->losses.dropped || gpu->losses.untimed ? "at most " : "",
                 hd_nanoseconds(total->idle_ns).text);
    hd_print_tree(idleness, text, idleness->tree, IDLE_ROWS);
    return true;
}

static bool print_text(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(hd_gpu_work) gpu = hd_gpu_work_read(report->recording, &report->filter, &failure);
    if (failure)
        return hd_fail(error, "%s", failure->message);
    if (!gpu || (gpu->work->len == 0 && !gpu->losses.dropped))
        return true;
    const hd_gpu_row *total = &gpu->total;
    hd_text_line(text, HD_STYLE_STRONG, "GPU%s: %s in %s and %s %s, for which the host waited %s",
                 hd_filter_has_window(&report->filter) ? ", over the whole run" : "",
                 hd_nanoseconds(total->time_ns).text, hd_count_of(total->launches, "kernel").text,
                 hd_count(total->copies).text, total->copies == 1 ? "copy" : "copies",
                 hd_nanoseconds(total->wait_ns).text);
    print_work(report->job->paths, text, gpu);
    print_losses(text, gpu->losses);
    return print_idleness(report, text, gpu, error);
}

static json_t *amounts_json(const hd_gpu_row *row)
{
    return json_pack("{so so sI sI sI}", "seconds", hd_json_seconds(row->time_ns), "wait_seconds",
                     hd_json_seconds(row->wait_ns), "launches", (json_int_t)row->launches, "copies",
                     (json_int_t)row->copies, "bytes", (json_int_t)row->bytes);
}

static json_t *gpu_json(const hd_paths *paths, const hd_gpu_work *gpu)
{
    json_t *work = json_array(), *idleness = json_array();
    for (guint i = 0; i < gpu->work->len; i++) {
        const hd_gpu_row *row = ROW(gpu->work, i);
        json_t *entry = json_pack("{so so}", "name", hd_json_text(name_of(paths, row)), "site",
                                  hd_json_site(paths, row->site));
        json_object_update_new(entry, amounts_json(row));
        json_array_append_new(work, entry);
    }
    for (guint i = 0; i < gpu->idleness->len; i++) {
        const hd_gpu_row *row = ROW(gpu->idleness, i);
        json_array_append_new(idleness, json_pack("{so so}", "site", hd_json_site(paths, row->site),
                                                  "seconds", hd_json_seconds(row->idle_ns)));
    }
    json_t *object = amounts_json(&gpu->total);
    json_object_update_new(object, json_pack("{so sI sI sI so so}", "idle_seconds",
                                             hd_json_seconds(gpu->total.idle_ns), "dropped",
                                             (json_int_t)gpu->losses.dropped, "untimed",
                                             (json_int_t)gpu->losses.untimed, "unplaced",
                                             (json_int_t)gpu->losses.unplaced, "work", work, "idle",
                                             idleness));
    return object;
}

static bool add_json(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(hd_gpu_work) gpu = hd_gpu_work_read(report->recording, &report->filter, &failure);
    if (gpu)
        json_object_set_new(root, "gpu", gpu_json(report->job->paths, gpu));
    return !failure || hd_fail(error, "%s", failure->message);
}

const hd_section hd_section_gpu = {.text = print_text, .json = add_json};
