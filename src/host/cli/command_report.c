#include "host/cli/filter_options.h"
#include "host/query/callers.h"
#include "host/report/browser/browser.h"
#include "host/util/values.h"

#include <string.h>
#include <unistd.h>

static const hd_view *parse_view(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const hd_view *const *view = hd_views; *view; view++)
        g_string_append_printf(names, "%s%s", view == hd_views ? "" : "|", (*view)->name);
    int position;
    return hd_parse_choice("--view", name, names->str, &position, error) ? hd_views[position]
                                                                         : NULL;
}

static bool has_function(const hd_report *report)
{
    g_autofree bool *matches = hd_matching_keys(report->tree, report->function);
    return memchr(matches, true, report->tree->key_count) != NULL;
}

static int show(const hd_arguments *arguments, const hd_report *report, const hd_view *view)
{
    g_autoptr(GError) error = NULL;
    if (hd_argument(arguments, "interactive") && report->total)
        return hd_browse(report, strcmp(view->name, "callers") == 0, &error) ? HD_STATUS_OK
                                                                             : hd_failed(error);
    if (!hd_argument(arguments, "json")) {
        hd_text text = hd_text_for(stdout);
        return view->text(report, &text, &error) &&
                       hd_recording_was_intact(report->recording, &error)
                   ? HD_STATUS_OK
                   : hd_failed(error);
    }
    g_autoptr(json_t) root = hd_report_json(report, view, &error);
    if (!root)
        return hd_failed(error);
    hd_json_print(root, stdout);
    return HD_STATUS_OK;
}

/* What is wrong with this combination of options, or NULL. */
static const char *conflict_in(const hd_arguments *arguments, const hd_view *view)
{
    if (hd_argument(arguments, "function") && !view->takes_function)
        return "--function goes with --view callers or --view lines.";
    if (!hd_argument(arguments, "interactive"))
        return NULL;
    if (hd_argument(arguments, "json") || hd_argument(arguments, "function") ||
        !g_strv_contains((const char *[]){"summary", "tree", "callers", NULL}, view->name))
        return "-i shows the tree and the callers, and takes only filters.";
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return "-i needs a terminal.\nUse --view tree here, or `ssh -t` from another machine.";
    return NULL;
}

static int run_report(const hd_arguments *arguments)
{
    if (arguments->operand_count != 1)
        return hd_wrong_call(arguments,
                             "`heddle report` takes one recording, as made by `heddle run`.");
    const char *name = hd_argument(arguments, "view"),
               *function = hd_argument(arguments, "function"),
               *least = hd_argument(arguments, "min-percent");
    g_autoptr(GError) error = NULL;
    double least_share = 0;
    const hd_view *view = parse_view(name ? name : function ? "callers" : "summary", &error);
    if (!view || (least && !hd_parse_percent("--min-percent", least, &least_share, &error)))
        return hd_wrong_call(arguments, "%s", error->message);
    const char *conflict = conflict_in(arguments, view);
    if (conflict)
        return hd_wrong_call(arguments, "%s", conflict);

    g_auto(hd_opened_report) opened = {0};
    int status = hd_open_report(arguments, arguments->operands[0], HD_USUAL_SCOPE, &opened);
    if (status != HD_STATUS_OK)
        return status;
    if (least)
        opened.report->least_share = least_share;
    opened.report->function = function;
    if (function && !has_function(opened.report))
        return hd_wrong_call(arguments,
                             "no time was measured in a function like '%s'.\n"
                             "`--view flat` lists the functions.",
                             function);
    return show(arguments, opened.report, view);
}

static const hd_command_option options[] = {
    {"view", 0, "NAME",
     "summary (default), tree, callers, flat, lines, loops, counters, mpi, idle, io, memory, "
     "placement, steps, ranks, timeline, matrix, findings, suppressions or log"},
    {"json", 0, NULL, "print JSON, with the view's data under a key of its own"},
    {"interactive", 'i', NULL, "fold, unfold and search the tree"},
    HD_FILTER_OPTIONS,
    {"function", 0, "NAME",
     "the callers or lines of this function only; a part of its name will do"},
    {"min-percent", 0, "PERCENT", "leave out smaller rows (default 0.5)"},
    {0},
};

const hd_command hd_command_report = {
    .name = "report",
    .usage = "REC [--view NAME] [filters] [--json]",
    .summary = "Show where a recorded job's time went, and what was found.",
    .example = "heddle report app.heddle --view tree --ranks 0-3 --from 10s",
    .options = options,
    .notes = hd_metrics_help,
    .run = run_report,
};
