#include "host/report/steps_table.h"

static bool print_steps(const hd_report *report, const hd_text *text, GError **error)
{
    if (report->job->steps->len)
        return hd_print_steps(report, text, G_MAXUINT, error);
    hd_text_line(text, HD_STYLE_PLAIN,
                 report->recording->step ? "Leave out --step to list the steps."
                                         : "The job is one step: it made at most one launch.");
    return true;
}

const hd_view hd_view_steps = {.name = "steps", .text = print_steps};
