/* The steps of a job that made several launches. */
#include "host/report/steps_table.h"

#define MOST_ROWS 5

static bool print_steps(const hd_report *report, const hd_text *text, GError **error)
{
    return report->job->steps->len == 0 || hd_print_steps(report, text, MOST_ROWS, error);
}

static bool add_steps(const hd_report *report, json_t *root, GError **error)
{
    return report->job->steps->len == 0 ||
           json_object_set_new(root, "steps", hd_json_steps(report, error)) == 0;
}

const hd_section hd_section_steps = {.text = print_steps, .json = add_steps, .opens_group = true};
