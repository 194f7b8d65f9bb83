#include "host/cli/filter_options.h"
#include "host/cli/output_file.h"
#include "host/util/values.h"

#include <unistd.h>

static const hd_format *parse_format(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const hd_format *const *format = hd_formats; *format; format++)
        g_string_append_printf(names, "%s%s", format == hd_formats ? "" : "|", (*format)->name);
    int position = 0;
    if (!name) {
        hd_fail(error, "`heddle export` needs a format.\nAdd --format %s.", names->str);
        return NULL;
    }
    return hd_parse_choice("--format", name, names->str, &position, error) ? hd_formats[position]
                                                                           : NULL;
}

typedef struct {
    const hd_report *report;
    const hd_format *format;
} export_request;

static bool write_export(const void *content, FILE *stream, GError **error)
{
    const export_request *request = content;
    return request->format->write(request->report, stream, error) &&
           hd_recording_was_intact(request->report->recording, error);
}

static void say_what_it_holds(hd_recording *recording, const hd_format *format, const char *name)
{
    bool has_source = format->holds_source && hd_recording_has_source(recording);
    if (format->holds_command)
        hd_say("%s includes %s%sthe job's command line.", name,
               has_source ? "lines of the program's source, " : "",
               format->holds_names ? "the names of hosts and files, and " : "");
}

static int run_export(const hd_arguments *arguments)
{
    if (arguments->operand_count != 1)
        return hd_wrong_call(arguments,
                             "`heddle export` takes one recording, as made by `heddle run`.");
    g_autoptr(GError) error = NULL;
    const hd_format *format = parse_format(hd_argument(arguments, "format"), &error);
    if (!format)
        return hd_wrong_call(arguments, "%s", error->message);
    const char *output = hd_argument(arguments, "output");
    bool to_file = hd_names_a_file(output);
    if (to_file && hd_is_same_file(output, arguments->operands[0]))
        return hd_wrong_call(arguments, "-o %s is the recording itself.\nGive another name.",
                             output);
    if (!to_file && format->binary && isatty(STDOUT_FILENO))
        return hd_wrong_call(arguments, "the %s format is not for a terminal.\nAdd -o FILE.",
                             format->name);

    g_auto(hd_opened_report) opened = {0};
    int status = hd_open_report(arguments, arguments->operands[0], HD_USUAL_SCOPE, &opened);
    if (status != HD_STATUS_OK)
        return status;
    const export_request request = {opened.report, format};
    if (!hd_output_write(&(hd_output){write_export, &request, opened.recording->audience}, output,
                         &error))
        return hd_failed(error);
    say_what_it_holds(opened.recording, format, to_file ? output : "the export");
    return HD_STATUS_OK;
}

static const hd_command_option options[] = {
    {"format", 0, "NAME",
     "html: one page that needs no network; folded: for flamegraph.pl; "
     "pprof: for `go tool pprof`; firefox: for the Firefox Profiler"},
    {"output", 'o', "FILE", "write to this file, not to stdout"},
    HD_FILTER_OPTIONS,
    {0},
};

const hd_command hd_command_export = {
    .name = "export",
    .usage = "REC --format NAME [-o FILE] [filters]",
    .summary = "Write a recording as a web page, or for another tool.",
    .example = "heddle export app.heddle --format html -o app.html",
    .options = options,
    .notes = hd_metrics_help,
    .run = run_export,
};
