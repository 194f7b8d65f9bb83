/* --view log: the calls that --log recorded, a line each, in order of time. */
#include "host/mpi/mpi_log.h"
#include "host/report/report.h"
#include "host/report/text/names.h"

typedef struct {
    const hd_report *report;
    const hd_text *text;
    json_t *events, *dropped;
} output;

static bool is_chosen(const hd_filter *filter, const hd_mpi_event *event)
{
    return hd_filter_has_rank(filter, event->rank) && event->start_ns >= filter->from_ns &&
           (!filter->to_ns || event->start_ns < filter->to_ns);
}

static void print_event(const hd_mpi_event *event, void *context)
{
    const output *out = context;
    if (!is_chosen(&out->report->filter, event))
        return;
    const hd_paths *paths = out->report->job->paths;
    const hd_site *site = hd_paths_site(paths, event->site);
    g_autofree char *place = site->file ? hd_site_place(paths, event->site)
                                        : g_strdup(hd_paths_function(paths, site->function)->name);
    g_autofree char *who = event->thread ? g_strdup_printf("%d.%u", event->rank, event->thread)
                                         : g_strdup_printf("%d", event->rank);
    hd_figure took = hd_nanoseconds((uint64_t)event->duration_ns);
    if (out->report->job->steps->len)
        hd_text_span(out->text, HD_STYLE_PLAIN, "%4u ", event->step);
    hd_text_span(out->text, HD_STYLE_PLAIN, "%11.6f %5s %9s  ", (double)event->start_ns / 1e9, who,
                 event->duration_ns < 0 ? "no return" : took.text);
    hd_text_span(out->text, HD_STYLE_STRONG, "%s", event->function);
    hd_text_span(out->text, HD_STYLE_PLAIN, "%s", event->arguments);
    hd_text_span(out->text, HD_STYLE_FAINT, "  %s", place);
    hd_text_newline(out->text);
}

static void print_gap(const hd_mpi_gap *gap, void *context)
{
    const output *out = context;
    g_autofree char *step =
        out->report->job->steps->len ? g_strdup_printf(" of step %u", gap->step) : g_strdup("");
    if (hd_filter_has_rank(&out->report->filter, gap->rank))
        hd_text_line(out->text, HD_STYLE_ADVICE,
                     "Rank %d%s: the log dropped %s after its first %s. MPI_Pcontrol(0) and (1) "
                     "can narrow it to one part of the run.",
                     gap->rank, step, hd_count_of(gap->count, "call").text,
                     hd_count(gap->after).text);
}

static bool print_text(const hd_report *report, const hd_text *text, GError **error)
{
    if (!hd_mpi_has_log(report->recording)) {
        hd_text_line(text, HD_STYLE_PLAIN,
                     "This recording has no log of MPI calls. `heddle run --log` makes one.");
        return true;
    }
    hd_text_line(text, HD_STYLE_FAINT, "%s%11s %5s %9s  %s", report->job->steps->len ? "step " : "",
                 "second", "rank", "took", "call");
    hd_mpi_log_visitor visitor = {print_event, print_gap,
                                  &(output){.report = report, .text = text}};
    return hd_mpi_read_log(report->recording, &visitor, error);
}

static void append(const output *out, json_t *list, uint32_t step, json_t *entry)
{
    if (out->report->job->steps->len)
        json_object_set_new(entry, "step", json_integer(step));
    json_array_append_new(list, entry);
}

static void add_event(const hd_mpi_event *event, void *context)
{
    const output *out = context;
    if (!is_chosen(&out->report->filter, event))
        return;
    json_t *seconds = event->duration_ns < 0 ? json_null() : hd_json_seconds(event->duration_ns);
    append(out, out->events, event->step,
           json_pack("{si sI sI so so so so so}", "rank", event->rank, "thread",
                     (json_int_t)event->thread, "number", (json_int_t)event->number, "start",
                     hd_json_seconds(event->start_ns), "seconds", seconds, "function",
                     hd_json_text(event->function), "arguments", hd_json_text(event->arguments),
                     "site", hd_json_site(out->report->job->paths, event->site)));
}

static void add_gap(const hd_mpi_gap *gap, void *context)
{
    const output *out = context;
    if (hd_filter_has_rank(&out->report->filter, gap->rank))
        append(out, out->dropped, gap->step,
               json_pack("{si sI sI}", "rank", gap->rank, "after", (json_int_t)gap->after, "count",
                         (json_int_t)gap->count));
}

static bool add_json(const hd_report *report, json_t *root, GError **error)
{
    output out = {.report = report, .events = json_array(), .dropped = json_array()};
    json_object_set_new(root, "log",
                        json_pack("{so so}", "events", out.events, "dropped", out.dropped));
    return hd_mpi_read_log(report->recording, &(hd_mpi_log_visitor){add_event, add_gap, &out},
                           error);
}

const hd_view hd_view_log = {.name = "log", .text = print_text, .json = add_json};
