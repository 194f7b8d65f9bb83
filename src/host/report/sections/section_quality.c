/* How far the measurement can be trusted, what it cost, and where to look next. */
#include "host/report/findings.h"
#include "host/report/summary.h"
#include "host/report/text/names.h"

#define MOST_NOTICES 3

static hd_process sum_of_processes(const hd_report *report)
{
    hd_process sum = {0};
    for (guint i = 0; i < report->job->processes->len; i++) {
        const hd_process *process = &g_array_index(report->job->processes, hd_process, i);
        if (!hd_filter_has_rank(&report->filter, process->rank))
            continue;
        sum.samples.total += process->samples.total;
        sum.samples.complete += process->samples.complete;
        sum.samples.lost += process->samples.lost;
        sum.cpu_ns += process->cpu_ns;
        sum.own_ns += process->own_ns;
        sum.monitor_ns += process->monitor_ns;
    }
    return sum;
}

void hd_print_samples(const hd_report *report, const hd_text *text)
{
    hd_process sum = sum_of_processes(report);
    if (!sum.samples.total && !sum.monitor_ns)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s%s", hd_count_of(sum.samples.total, "sample").text,
                    hd_filter_has_window(&report->filter) ? " in the whole run" : "");
    if (sum.samples.total)
        g_string_append_printf(
            line, ", %s complete",
            hd_percent((double)sum.samples.complete, (double)sum.samples.total).text);
    if (sum.samples.lost)
        g_string_append_printf(line, ", %s lost", hd_count(sum.samples.lost).text);
    g_string_append_printf(line, "; heddle's handler took %s", hd_nanoseconds(sum.own_ns).text);
    if (sum.cpu_ns > sum.own_ns)
        g_string_append_printf(line, " (%s)",
                               hd_percent((double)sum.own_ns, (double)sum.cpu_ns).text);
    if (sum.monitor_ns)
        g_string_append_printf(line, ", its thread %s", hd_nanoseconds(sum.monitor_ns).text);
    hd_text_line(text, HD_STYLE_FAINT, "%s", line->str);
}

static void print_next_step(const hd_report *report, const GPtrArray *findings, const hd_text *text)
{
    bool fault = findings->len && !hd_finding_is_advice(g_ptr_array_index(findings, 0));
    const char *views = report->job->ranks > 1 ? "tree  (or lines, callers, ranks)"
                                               : "tree  (or lines, callers, flat)";
    g_autofree char *path = hd_shell_words((char *[]){report->recording->path, NULL});
    g_autofree char *step = report->recording->step
                                ? g_strdup_printf(" --step %u", report->recording->step)
                                : g_strdup("");
    hd_text_line(text, HD_STYLE_PLAIN, "Next: heddle report %s%s --view %s", path, step,
                 fault ? "findings" : views);
}

static bool print_quality(const hd_report *report, const hd_text *text, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings)
        return false;
    const GPtrArray *notices = report->job->notices;
    hd_print_samples(report, text);
    for (guint i = 0; i < MIN(notices->len, MOST_NOTICES); i++)
        hd_print_notice(text, g_ptr_array_index(notices, i));
    if (notices->len > MOST_NOTICES)
        hd_text_line(text, HD_STYLE_PLAIN, "And %s: see --view findings.",
                     hd_count_of(notices->len - MOST_NOTICES, "more note").text);
    print_next_step(report, findings, text);
    return true;
}

static bool add_quality(const hd_report *report, json_t *root, G_GNUC_UNUSED GError **error)
{
    hd_process sum = sum_of_processes(report);
    json_object_set_new(root, "samples",
                        json_pack("{sI sI sI}", "total", (json_int_t)sum.samples.total, "complete",
                                  (json_int_t)sum.samples.complete, "lost",
                                  (json_int_t)sum.samples.lost));
    json_object_set_new(root, "handler_seconds", hd_json_seconds(sum.own_ns));
    json_object_set_new(root, "monitor_seconds", hd_json_seconds(sum.monitor_ns));
    json_t *notices = json_array();
    for (guint i = 0; i < report->job->notices->len; i++)
        json_array_append_new(notices, hd_json_text(g_ptr_array_index(report->job->notices, i)));
    json_object_set_new(root, "notices", notices);
    return true;
}

const hd_section hd_section_quality = {.text = print_quality, .json = add_quality};
