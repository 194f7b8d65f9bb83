#include "host/cli/filter_options.h"
#include "host/util/values.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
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

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool cannot_write(const char *path, GError **error)
{
    return hd_fail(
        error, "cannot write %s: %s.\nGive -o a path in a folder that you can write to, with room.",
        path, g_strerror(errno));
}

static bool keep_private(hd_audience audience, int file, const char *name, GError **error)
{
    return hd_audience_impose(audience, file) ||
           hd_fail(error,
                   "cannot keep %s from those who may not read the recording: %s.\n"
                   "Export to a file of your own, or make the recording readable with chmod.",
                   name, g_strerror(errno));
}

static bool write_export(const hd_report *report, const hd_format *format, FILE *stream,
                         GError **error)
{
    return format->write(report, stream, error) &&
           hd_recording_was_intact(report->recording, error);
}

/* A plain file is emptied only once it is known to be private enough. */
static bool write_and_close(const hd_report *report, const hd_format *format, int file,
                            hd_audience audience, const char *path, GError **error)
{
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (!stream)
        return cannot_write(path, error);
    struct stat status;
    bool is_plain = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    bool made = keep_private(audience, file, path, error) &&
                (!is_plain || ftruncate(file, 0) == 0 || cannot_write(path, error)) &&
                write_export(report, format, stream, error);
    bool written = !ferror(stream);
    written &= fclose(stream) == 0;
    return made && (written || cannot_write(path, error));
}

/* Linux's rule for links and pipes in a folder like /tmp, which a site may have turned off. */
static bool is_planted(const char *path, uid_t owner)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;
    return owner != geteuid() && stat(folder, &status) == 0 && (status.st_mode & S_IWOTH) &&
           owner != status.st_uid;
}

static bool write_through(const hd_report *report, const hd_format *format, const char *path,
                          uid_t owner, GError **error)
{
    if (is_planted(path, owner))
        return hd_fail(
            error, "cannot write %s: another user has put it there.\nChoose another name with -o.",
            path);
    hd_audience audience = report->recording->audience;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC,
                    audience.reach == HD_AUDIENCE_EVERYONE ? 0666 : 0600);
    return write_and_close(report, format, file, audience, path, error);
}

/* The draft lies in a private folder, so nobody opens it before its permissions are settled. */
static bool write_and_rename(const hd_report *report, const hd_format *format, const char *path,
                             hd_audience audience, GError **error)
{
    g_autofree char *folder = g_strconcat(path, ".XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return cannot_write(path, error);
    g_autofree char *draft = g_build_filename(folder, "draft", NULL);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = write_and_close(report, format, file, audience, path, error) &&
              (rename(draft, path) == 0 || cannot_write(path, error));
    unlink(draft);
    rmdir(folder);
    return ok;
}

/* A plain file is replaced only by a whole export, which gains no reader that the file lacked.
 * A link, pipe or device is written through. */
static bool export_to(const hd_report *report, const hd_format *format, const char *path,
                      GError **error)
{
    hd_audience audience = report->recording->audience;
    struct stat status;
    if (lstat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return write_through(report, format, path, status.st_uid, error);
        audience = hd_audience_shared(audience, hd_audience_of_file(path));
    }
    return write_and_rename(report, format, path, audience, error);
}

static bool export_to_stdout(const hd_report *report, const hd_format *format, GError **error)
{
    return keep_private(report->recording->audience, STDOUT_FILENO, "the output", error) &&
           write_export(report, format, stdout, error);
}

static void say_what_it_holds(hd_recording *recording, const hd_format *format, const char *name)
{
    bool has_source = format->holds_source && hd_recording_has_source(recording);
    if (format->holds_command)
        hd_say("%s includes %sthe job's command line.", name,
               has_source ? "lines of the program's source and " : "");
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
    bool to_file = output && g_strcmp0(output, "-") != 0;
    if (to_file && is_same_file(output, arguments->operands[0]))
        return hd_wrong_call(arguments, "-o %s is the recording itself.\nGive another name.",
                             output);
    if (!to_file && format->binary && isatty(STDOUT_FILENO))
        return hd_wrong_call(arguments, "the %s format is not for a terminal.\nAdd -o FILE.",
                             format->name);

    g_auto(hd_opened_report) opened = {0};
    int status = hd_open_report(arguments, arguments->operands[0], HD_USUAL_SCOPE, &opened);
    if (status != HD_STATUS_OK)
        return status;
    bool ok = to_file ? export_to(opened.report, format, output, &error)
                      : export_to_stdout(opened.report, format, &error);
    if (!ok)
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
