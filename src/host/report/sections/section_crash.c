/* The stack of a crash, right below the finding's brief lines. */
#include "host/report/findings.h"
#include "host/report/report.h"

static bool print_stack(const hd_report *report, const hd_text *text, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings)
        return false;
    const hd_finding *first = findings->len ? g_ptr_array_index(findings, 0) : NULL;
    if (first && first->kind == HD_FINDING_CRASH && first->stack->len > 1) {
        hd_text_line(text, HD_STYLE_STRONG,
                     first->bytes ? "The stack that grew" : "The stack that failed");
        hd_print_stack(text, first->stack);
    }
    return true;
}

const hd_section hd_section_crash = {.text = print_stack, .opens_group = true};
