#include "host/query/totals.h"
#include "host/report/report.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

static bool print_flat(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    static const hd_column columns[] = {{"self", HD_COLUMN_NUMBER},   {NULL, HD_COLUMN_NUMBER},
                                        {"total", HD_COLUMN_NUMBER},  {NULL, HD_COLUMN_NUMBER},
                                        {"function", HD_COLUMN_NAME}, {"where", HD_COLUMN_PLACE}};
    if (!hd_report_heading(report, text, "Functions"))
        return true;
    g_autoptr(GArray) totals = hd_totals(report->tree);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < totals->len; i++) {
        const hd_total *total = &g_array_index(totals, hd_total, i);
        if (!hd_report_shows(report, total->self, total->self_running))
            continue;
        hd_text_table_figure(table, hd_report_amount(report, total->self));
        hd_text_table_figure(table, hd_percent((double)total->self, (double)report->total));
        hd_text_table_figure(table, hd_report_amount(report, total->total));
        hd_text_table_figure(table, hd_percent((double)total->total, (double)report->total));
        hd_text_table_cell(table, "%s", hd_site_name(report->job->paths, total->site));
        hd_text_table_take(table, hd_site_place(report->job->paths, total->site));
    }
    hd_text_table_print(table, text);
    hd_report_footing(report, text);
    return true;
}

static bool add_flat(const hd_report *report, json_t *root, G_GNUC_UNUSED GError **error)
{
    const hd_paths *paths = report->job->paths;
    g_autoptr(GArray) totals = hd_totals(report->tree);
    json_t *list = json_array();
    for (guint i = 0; i < totals->len; i++) {
        const hd_total *total = &g_array_index(totals, hd_total, i);
        json_t *entry = hd_json_site(paths, total->site);
        json_object_set_new(entry, "module",
                            hd_json_text(hd_site_function(paths, total->site)->module));
        hd_json_set_amount(entry, "", report->metric->unit, total->total);
        hd_json_set_amount(entry, "self_", report->metric->unit, total->self);
        json_array_append_new(list, entry);
    }
    json_object_set_new(root, "flat", list);
    return true;
}

const hd_view hd_view_flat = {.name = "flat", .text = print_flat, .json = add_flat};
