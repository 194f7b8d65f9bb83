#include "host/report/findings.h"
#include "host/report/report.h"

static bool print_findings(const hd_report *report, const hd_text *text, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings)
        return false;
    if (!findings->len)
        hd_text_line(text, HD_STYLE_PLAIN, "No findings.");
    for (guint i = 0; i < findings->len; i++) {
        if (i)
            hd_text_newline(text);
        hd_print_finding(text, g_ptr_array_index(findings, i));
    }
    if (report->job->notices->len)
        hd_text_newline(text);
    for (guint i = 0; i < report->job->notices->len; i++)
        hd_print_notice(text, g_ptr_array_index(report->job->notices, i));
    return true;
}

const hd_view hd_view_findings = {.name = "findings", .text = print_findings};
