#include "host/report/each_step.h"

#include "host/report/text/names.h"
#include "host/store/steps.h"

/* False if the period misses the step. */
static bool move_period(hd_filter *filter, const hd_job_step *step)
{
    uint64_t end_ns = step->start_ns + step->wall_ns;
    if ((filter->from_ns && filter->from_ns >= end_ns) ||
        (filter->to_ns && filter->to_ns <= step->start_ns))
        return false;
    filter->from_ns -= MIN(step->start_ns, filter->from_ns);
    filter->to_ns = filter->to_ns && filter->to_ns < end_ns ? filter->to_ns - step->start_ns : 0;
    return true;
}

bool hd_each_step(const hd_report *report, hd_step_visitor *visit, void *context, GError **error)
{
    if (report->job->steps->len == 0)
        return visit(report->recording, &report->filter, context, error);
    for (uint32_t number = 1; number <= report->job->steps->len; number++) {
        const hd_job_step *step = hd_job_step_at(report->job, number);
        hd_filter filter = report->filter;
        g_autoptr(hd_rank_set) beyond = hd_rank_set_of(step->ranks, INT32_MAX);
        g_autoptr(hd_rank_set) ranks =
            filter.ranks ? hd_rank_set_without(filter.ranks, beyond) : NULL;
        filter.ranks = ranks;
        if ((ranks && ranks->len == 0) || !move_period(&filter, step))
            continue;
        g_autoptr(hd_recording) recording = hd_recording_of_step(report->recording, number);
        if (!visit(recording, &filter, context, error))
            return false;
    }
    return true;
}

typedef struct {
    const hd_report *whole;
    const hd_text *text;
    hd_text_hook *print;
    bool has_printed;
    json_t *steps;
    hd_json_hook *add;
} output;

static hd_report *report_of(const output *out, hd_recording *step, const hd_filter *filter,
                            GError **error)
{
    hd_report *report = hd_report_new(step, filter, error);
    if (report)
        report->least_share = out->whole->least_share;
    return report;
}

static bool print_step(hd_recording *step, const hd_filter *filter, void *context, GError **error)
{
    output *out = context;
    g_autoptr(hd_report) report = report_of(out, step, filter, error);
    if (!report)
        return false;
    if (out->has_printed)
        hd_text_newline(out->text);
    out->has_printed = true;
    g_autofree char *command = hd_shell_words(step->job->command);
    hd_text_line(out->text, HD_STYLE_ACCENT, "Step %u: %s", step->step, command);
    return out->print(report, out->text, error);
}

bool hd_print_each_step(const hd_report *report, const hd_text *text, hd_text_hook *hook,
                        GError **error)
{
    if (report->job->steps->len == 0)
        return hook(report, text, error);
    output out = {.whole = report, .text = text, .print = hook};
    if (!hd_each_step(report, print_step, &out, error))
        return false;
    if (!out.has_printed)
        hd_text_line(text, HD_STYLE_PLAIN, "No step passes these filters.");
    return true;
}

static bool add_step(hd_recording *step, const hd_filter *filter, void *context, GError **error)
{
    const output *out = context;
    g_autoptr(hd_report) report = report_of(out, step, filter, error);
    return report && out->add(report, json_array_get(out->steps, step->step - 1), error);
}

bool hd_add_each_step(const hd_report *report, json_t *root, const char *key, hd_json_hook *hook,
                      GError **error)
{
    if (report->job->steps->len == 0)
        return hook(report, root, error);
    json_t *steps = json_object_get(root, "steps");
    json_object_set_new(root, key, json_null());
    for (size_t i = 0; i < json_array_size(steps); i++)
        json_object_set_new(json_array_get(steps, i), key, json_null());
    return hd_each_step(report, add_step, &(output){.whole = report, .steps = steps, .add = hook},
                        error);
}
