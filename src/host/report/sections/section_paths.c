/* Where the time went, by call path. */
#include "host/report/tree_rows.h"

#define COARSENESS 3
#define MOST_ROWS 10
#define FEWEST_ROWS 4
#define HEADING_LINES 2

static bool print_paths(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    hd_report coarse = *report;
    coarse.least_share *= COARSENESS;
    if (hd_report_heading(report, text,
                          report->metric->unit == HD_UNIT_NANOSECONDS ? "Where the time went"
                                                                      : "Call paths"))
        hd_print_tree(&coarse, text, report->tree,
                      (guint)CLAMP(report->room - HEADING_LINES, FEWEST_ROWS, MOST_ROWS));
    return true;
}

const hd_section hd_section_paths = {
    .text = print_paths, .turn = HD_TURN_PATHS, .least_lines = HEADING_LINES + FEWEST_ROWS + 1};
