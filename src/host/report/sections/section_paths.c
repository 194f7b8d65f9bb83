/* Where the time went, by call path. */
#include "host/report/findings.h"
#include "host/report/tree_rows.h"

#define COARSENESS 3
#define USUAL_ROWS 10
#define FEWEST_ROWS 5
#define ROWS_OF_A_FINDING 3

static guint rows_for(const GPtrArray *findings)
{
    if (findings->len && !hd_finding_is_advice(g_ptr_array_index(findings, 0)))
        return FEWEST_ROWS;
    return (guint)MAX(USUAL_ROWS - (int64_t)findings->len * ROWS_OF_A_FINDING, FEWEST_ROWS);
}

static bool print_paths(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    hd_report coarse = *report;
    coarse.least_share *= COARSENESS;
    if (hd_report_heading(report, text,
                          report->metric->unit == HD_UNIT_NANOSECONDS ? "Where the time went"
                                                                      : "Call paths"))
        hd_print_tree(&coarse, text, report->tree, rows_for(report->job->findings));
    return true;
}

const hd_section hd_section_paths = {.text = print_paths};
