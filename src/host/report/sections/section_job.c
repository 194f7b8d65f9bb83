/* What ran, for how long, and how it ended. */
#include "host/report/report.h"
#include "host/report/text/names.h"

#include <string.h>

static char *facts_of(const hd_job *job)
{
    uint64_t threads = 0;
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        threads += process->rank == HD_NO_RANK ? 0 : process->threads;
    }
    GString *facts = g_string_new(NULL);
    g_string_printf(facts, "  (%s", hd_nanoseconds(job->wall_ns).text);
    if (job->steps->len)
        g_string_append_printf(facts, ", %s", hd_count_of(job->steps->len, "step").text);
    else if (job->ranks > 1)
        g_string_append_printf(facts, ", %s", hd_count_of((uint64_t)job->ranks, "rank").text);
    if (!job->steps->len && threads > (uint64_t)job->ranks)
        g_string_append_printf(facts, ", %s", hd_count_of(threads, "thread").text);
    if (job->exit_status != HD_EXIT_UNKNOWN)
        g_string_append_printf(facts, ", exit %d", job->exit_status);
    return g_string_free(g_string_append_c(facts, ')'), FALSE);
}

static bool print_job(const hd_report *report, const hd_text *text, G_GNUC_UNUSED GError **error)
{
    g_autofree char *facts = facts_of(report->job);
    g_autofree char *words = hd_shell_words(report->job->command);
    g_autofree char *command = hd_printable(words);
    const hd_recording *recording = report->recording;
    g_autofree char *lead = recording->step
                                ? g_strdup_printf("heddle: step %u of %u: ", recording->step,
                                                  recording->whole->job->steps->len)
                                : g_strdup("heddle: ");
    int room = text->width - (int)(strlen(lead) + strlen(facts));
    g_autofree char *shown =
        hd_shorten_text(command, text->width ? MAX(room, text->width / 3) : G_MAXINT);
    hd_text_line(text, HD_STYLE_STRONG, "%s%s%s", lead, shown, facts);
    return true;
}

static json_t *filter_json(const hd_report *report)
{
    const hd_filter *filter = &report->filter;
    return json_pack("{so ss sb so so}", "ranks", hd_json_rank_set(filter->ranks), "metric",
                     report->metric->name, "physical", filter->physical, "from_seconds",
                     hd_json_seconds(filter->from_ns), "to_seconds",
                     filter->to_ns ? hd_json_seconds(filter->to_ns) : json_null());
}

static bool add_job(const hd_report *report, json_t *root, G_GNUC_UNUSED GError **error)
{
    const hd_job *job = report->job;
    json_t *status =
        job->exit_status == HD_EXIT_UNKNOWN ? json_null() : json_integer(job->exit_status);
    json_object_update_new(root,
                           json_pack("{so so si so so}", "command", hd_json_texts(job->command),
                                     "wall_seconds", hd_json_seconds(job->wall_ns), "ranks",
                                     job->ranks, "exit", status, "filter", filter_json(report)));
    if (report->recording->step)
        json_object_set_new(json_object_get(root, "filter"), "step",
                            json_integer(report->recording->step));
    hd_json_set_amount(root, "total_", report->metric->unit, report->total);
    return true;
}

const hd_section hd_section_job = {.text = print_job, .json = add_job};
