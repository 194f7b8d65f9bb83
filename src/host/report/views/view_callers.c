#include "host/query/callers.h"
#include "host/report/tree_rows.h"

static hd_call_tree *callers_for(const hd_report *report, double least_share)
{
    if (report->function)
        return hd_callers_of(report->tree, report->function);
    double least = least_share * report->waiting_weight * (double)report->total;
    return hd_callers_of_all(report->tree, (uint64_t)least);
}

static bool print_callers(const hd_report *report, const hd_text *text,
                          G_GNUC_UNUSED GError **error)
{
    g_autofree char *title = g_strdup_printf("Own %s by caller", hd_report_column(report));
    if (hd_report_heading(report, text, report->function ? "Callers" : title)) {
        g_autoptr(hd_call_tree) callers = callers_for(report, report->least_share);
        hd_print_tree(report, text, callers, 0);
        hd_report_footing(report, text);
        if (!report->function)
            hd_text_line(text, HD_STYLE_FAINT,
                         "--function NAME follows one function's callers to the top.");
    }
    return true;
}

static bool add_callers(const hd_report *report, json_t *root, G_GNUC_UNUSED GError **error)
{
    g_autoptr(hd_call_tree) callers = callers_for(report, 0);
    json_object_set_new(root, "callers", hd_json_tree(callers, report->metric->unit));
    return true;
}

const hd_view hd_view_callers = {
    .name = "callers", .text = print_callers, .json = add_callers, .takes_function = true};
