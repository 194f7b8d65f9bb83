#include "host/cli/filter_options.h"
#include "host/cli/output_file.h"
#include "host/report/diff/diff_output.h"
#include "host/report/export/html_diff/diff_page.h"
#include "host/util/values.h"

static int check_slowdown(const hd_job *old, const hd_job *new, double allowed)
{
    double excess_ns = (double)new->wall_ns - (double)old->wall_ns;
    if (excess_ns <= allowed * (double)old->wall_ns)
        return HD_STATUS_OK;
    fflush(stdout);
    hd_say("the new run took %s longer, and --fail-above allows %g%%.",
           hd_percent(excess_ns, (double)old->wall_ns).text, 100 * allowed);
    return HD_STATUS_FAILED;
}

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML
} format;

typedef struct {
    hd_scaling scaling;
    format format;
    double allowed; /* by --fail-above */
} request;

static bool were_intact(const hd_diff *diff, GError **error)
{
    for (guint i = 0; i < diff->runs->len; i++) {
        if (!hd_recording_was_intact(((const hd_report *)diff->runs->pdata[i])->recording, error))
            return false;
    }
    return true;
}

static bool write_text(const void *diff, FILE *stream, G_GNUC_UNUSED GError **error)
{
    hd_text text = hd_text_for(stream);
    hd_print_diff(diff, &text);
    return true;
}

static bool write_json(const void *diff, FILE *stream, G_GNUC_UNUSED GError **error)
{
    g_autoptr(json_t) root = hd_json_diff(diff);
    hd_json_print(root, stream);
    return true;
}

static bool write_html(const void *diff, FILE *stream, G_GNUC_UNUSED GError **error)
{
    hd_write_diff_page(diff, stream);
    return true;
}

static int show(const hd_arguments *arguments, const GPtrArray *runs, const request *asked)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(hd_diff) diff = hd_diff_new(runs, asked->scaling, &error);
    if (!diff || !were_intact(diff, &error))
        return hd_failed(error);
    const char *path = hd_argument(arguments, "output");
    hd_output output = {.write = asked->format == FORMAT_HTML   ? write_html
                                 : asked->format == FORMAT_JSON ? write_json
                                                                : write_text,
                        .content = diff,
                        .audience = {.reach = HD_AUDIENCE_EVERYONE}};
    /* As in a report, text and JSON on stdout go wherever the user sends them. */
    bool is_export = asked->format == FORMAT_HTML || hd_names_a_file(path);
    for (guint i = 0; is_export && i < runs->len; i++)
        output.audience = hd_audience_shared(
            output.audience, ((const hd_report *)runs->pdata[i])->recording->audience);
    return hd_output_write(&output, path, &error) ? HD_STATUS_OK : hd_failed(error);
}

static bool parse_format(const hd_arguments *arguments, format *chosen, GError **error)
{
    const char *name = hd_argument(arguments, "format"), *path = hd_argument(arguments, "output");
    int position = hd_argument(arguments, "json") ? FORMAT_JSON : FORMAT_TEXT;
    if (name && !hd_parse_choice("--format", name, "text|json|html", &position, error))
        return false;
    if (hd_argument(arguments, "json") && position != FORMAT_JSON)
        return hd_fail(error, "--json and --format %s ask for different things.\nLeave one out.",
                       name);
    for (int i = 0; hd_names_a_file(path) && i < arguments->operand_count; i++) {
        if (hd_is_same_file(path, arguments->operands[i]))
            return hd_fail(error, "-o %s is one of the recordings.\nGive another name.", path);
    }
    *chosen = (format)position;
    return true;
}

static bool parse_request(const hd_arguments *arguments, request *asked, GError **error)
{
    bool has_periods = hd_argument(arguments, "new-from") || hd_argument(arguments, "new-to");
    if (arguments->operand_count < (has_periods ? 1 : 2))
        return hd_fail(error, "`heddle diff` takes two recordings, the older first.\n"
                              "For two periods of one, add --to and --new-from.");
    const char *limit = hd_argument(arguments, "fail-above"),
               *kind = hd_argument(arguments, "scaling");
    if (arguments->operand_count > 2 &&
        (has_periods || limit || hd_argument(arguments, "new-step")))
        return hd_fail(error, "--%s is for two recordings.\nLeave it out, or give only two.",
                       limit                                ? "fail-above"
                       : !has_periods                       ? "new-step"
                       : hd_argument(arguments, "new-from") ? "new-from"
                                                            : "new-to");
    int scaling = has_periods ? HD_SCALING_PERIODS : HD_SCALING_NONE;
    if ((limit && !hd_parse_percent("--fail-above", limit, &asked->allowed, error)) ||
        (kind && !hd_parse_choice("--scaling", kind, "strong|weak", &scaling, error)))
        return false;
    if (kind && hd_argument(arguments, "ranks"))
        return hd_fail(error, "--scaling compares whole jobs.\nLeave out --ranks.");
    if (has_periods && (kind || limit))
        return hd_fail(error, "--%s compares whole runs.\nLeave out --new-from and --new-to.",
                       kind ? "scaling" : "fail-above");
    asked->scaling = (hd_scaling)scaling;
    return parse_format(arguments, &asked->format, error);
}

static bool check_sizes(const GPtrArray *runs, hd_scaling scaling, GError **error)
{
    if (runs->len == 2 && !hd_scaling_has_ideal(scaling))
        return true;
    for (guint i = 0; i < runs->len; i++) {
        const hd_report *run = runs->pdata[i];
        if (run->job->steps->len)
            return hd_fail(error, "scaling compares single launches, and %s has several.\n%s",
                           run->recording->path,
                           runs->len == 2 ? "Choose them with --step and --new-step."
                                          : "Choose one with --step.");
    }
    const hd_report *first = runs->pdata[0], *last = runs->pdata[runs->len - 1];
    return first->job->ranks != last->job->ranks ||
           hd_fail(error, "%s runs have %s, so there is no scaling to show.\n%s",
                   runs->len == 2 ? "both" : "all",
                   hd_count_of((uint64_t)first->job->ranks, "rank").text,
                   runs->len == 2 ? "Leave out --scaling."
                                  : "Give two recordings, the older first.");
}

static int smallest_first(gconstpointer left, gconstpointer right)
{
    return (*(const hd_report *const *)left)->job->ranks -
           (*(const hd_report *const *)right)->job->ranks;
}

static void close_report(gpointer opened)
{
    hd_opened_report_clear(opened);
}

static int run_diff(const hd_arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    request asked = {0};
    if (!parse_request(arguments, &asked, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    bool has_periods = asked.scaling == HD_SCALING_PERIODS;
    hd_scope_options new_scope = {hd_argument(arguments, "new-step") ? "--new-step" : "--step",
                                  has_periods ? "--new-from" : "--from",
                                  has_periods ? "--new-to" : "--to", true};
    hd_scope_options old_scope = HD_USUAL_SCOPE;
    old_scope.allows_nothing = true;

    g_autoptr(GArray) opened = g_array_new(FALSE, TRUE, sizeof(hd_opened_report));
    g_array_set_clear_func(opened, close_report);
    g_array_set_size(opened, (guint)MAX(arguments->operand_count, 2));
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (guint i = 0; i < opened->len; i++) {
        hd_opened_report *run = &g_array_index(opened, hd_opened_report, i);
        int status = hd_open_report(arguments,
                                    arguments->operands[MIN((int)i, arguments->operand_count - 1)],
                                    i ? new_scope : old_scope, run);
        if (status != HD_STATUS_OK)
            return status;
        g_ptr_array_add(runs, run->report);
    }
    /* A shell's pattern puts 16 before 2. */
    if (runs->len > 2)
        g_ptr_array_sort(runs, smallest_first);
    if (!check_sizes(runs, asked.scaling, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    int status = show(arguments, runs, &asked);
    const hd_report *old = runs->pdata[0], *new = runs->pdata[1];
    return status == HD_STATUS_OK && hd_argument(arguments, "fail-above")
               ? check_slowdown(old->job, new->job, asked.allowed)
               : status;
}

static const hd_command_option options[] = {
    {"json", 0, NULL, "print JSON, with every path"},
    {"format", 0, "NAME", "text (default), json, or html: one page that needs no network"},
    {"output", 'o', "FILE", "write to this file, not to stdout"},
    {"fail-above", 0, "PERCENT", "exit with 1 if the new run took more than this much longer"},
    {"scaling", 0, "KIND",
     "for two or more runs with different numbers of ranks; strong: the same problem; weak: the "
     "same work for "
     "each rank"},
    HD_FILTER_OPTIONS,
    {"new-step", 0, "N", "the step of NEW, if it is not that of --step; NEW may be OLD itself"},
    {"new-from", 0, "TIME",
     "compare the period of --from and --to with one that starts here; NEW may be left out"},
    {"new-to", 0, "TIME", "the end of that second period"},
    {0},
};

const hd_command hd_command_diff = {
    .name = "diff",
    .usage = "OLD NEW... [--json] [--fail-above PERCENT] [filters]",
    .summary = "Show which calls got slower or faster between two runs, or two periods.",
    .example = "heddle diff yesterday.heddle today.heddle --fail-above 5",
    .options = options,
    .notes = hd_metrics_help,
    .run = run_diff,
};
