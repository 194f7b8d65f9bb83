#include "host/report/tree_rows.h"

static bool print_tree(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    if (hd_report_heading(report, text, "Call tree")) {
        hd_print_tree(report, text, report->tree, 0);
        hd_report_footing(report, text);
    }
    return true;
}

static bool add_tree(const hd_report *report, json_t *root, G_GNUC_UNUSED GError **error)
{
    json_object_set_new(root, "tree", hd_json_tree(report->tree, report->metric->unit));
    return true;
}

const hd_view hd_view_tree = {.name = "tree", .text = print_tree, .json = add_tree};
