#include "host/report/findings.h"
#include "host/report/report.h"

#define MOST_FINDINGS 3

static bool print_gravest(const hd_report *report, const hd_text *text, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings)
        return false;
    for (guint i = 0; i < MIN(findings->len, MOST_FINDINGS); i++)
        hd_print_finding_briefly(text, g_ptr_array_index(findings, i));
    if (findings->len > MOST_FINDINGS)
        hd_text_line(text, HD_STYLE_PLAIN, "And %s: see --view findings.",
                     hd_count_of(findings->len - MOST_FINDINGS, "more finding").text);
    return true;
}

static bool add_findings(const hd_report *report, json_t *root, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    return findings && json_object_set_new(root, "findings", hd_json_findings(findings)) == 0;
}

const hd_section hd_section_findings = {.text = print_gravest, .json = add_findings};
