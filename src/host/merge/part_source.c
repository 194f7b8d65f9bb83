/* The source lines around every site, so that the recording can be read anywhere. */
#include "host/merge/part.h"
#include "host/query/own_lines.h"
#include "host/store/recording.h"
#include "host/util/reading.h"

#include <string.h>
#include <sys/stat.h>

#define LINE_BYTES_MAX 500
#define CLOCK_SLACK_SECONDS 2
#define FILE_BYTES_MAX (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* gcc, clang and the preprocessor end a line at a lone CR. gfortran's own reader skips it. */
static bool skips_carriage_returns(const char *path)
{
    return g_regex_match_simple("\\.(f|for|ftn|f77|f90|f95|f03|f08)$", path, 0, 0);
}

static size_t unify_line_ends(char *text, size_t size, bool skips_returns)
{
    size_t kept = 0;
    for (size_t i = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0; i < size;
         i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (!skips_returns && text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    text[kept] = '\0';
    return kept;
}

/* NULL for what is no plain file of a source's size, such as a pipe that would never end. Lines end
 * with LF alone, and are counted as the compiler counts them. `error` is set only if reading fails.
 */
static char *read_source(const char *path, size_t *size, struct stat *status, GError **error)
{
    bool is_source =
        stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size <= FILE_BYTES_MAX;
    char *text = is_source ? hd_read_file(path, size, error) : NULL;
    if (text)
        *size = unify_line_ends(text, *size, skips_carriage_returns(path));
    return text;
}

static int by_file_and_line(const void *a, const void *b)
{
    const hd_site *first = a, *second = b;
    if (first->file != second->file)
        return first->file < second->file ? -1 : 1;
    return (first->line > second->line) - (first->line < second->line);
}

/* `sites` are one file's, by rising line. */
static void write_lines(hd_writer *writer, const char *text, size_t size, const hd_site *sites,
                        const hd_site *sites_end)
{
    const char *end = text + size;
    for (uint64_t line = 1; text < end && sites < sites_end; line++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline : end) - text);
        while (sites < sites_end && (uint64_t)sites->line + HD_SOURCE_CONTEXT < line)
            sites++;
        if (sites < sites_end && line + HD_SOURCE_CONTEXT >= sites->line) {
            g_autofree char *kept = g_strchomp(g_strndup(text, MIN(length, LINE_BYTES_MAX)));
            HD_WRITE_ROW(writer, "source", HD_INT(sites->file), HD_INT(line), HD_TEXT(kept));
        }
        text += length + 1;
    }
}

static void add_file(hd_merge *merge, const hd_site *sites, const hd_site *sites_end)
{
    const char *path = hd_paths_file(merge->job->paths, sites->file);
    /* The system's packages were built elsewhere, so a file of that name here is another one. */
    if (!g_path_is_absolute(path) && !hd_is_users_file(path))
        return;
    struct stat source, module;
    size_t size;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = read_source(path, &size, &source, &error);
    merge->met_passing_failure |= hd_failure_may_pass(error);
    if (!text)
        return;
    hd_writer_restrict(merge->writer, hd_audience_of_path(path));
    write_lines(merge->writer, text, size, sites, sites_end);

    const char *built = hd_paths_function(merge->job->paths, sites->function)->module;
    /* heddle's wrappers are on some stacks, but their source is not the user's to rebuild. */
    if (!g_str_has_prefix(path, "/usr/") && !(hd_classify_module(built) & HD_CLASS_HEDDLE) &&
        stat(built, &module) == 0 && source.st_mtime > module.st_mtime + CLOCK_SLACK_SECONDS)
        hd_job_notice(merge->job,
                      "%s is newer than %s, so its text may not match the line numbers.\n"
                      "Rebuild and run again if you have edited it.",
                      path, built);
}

static void finish(hd_merge *merge)
{
    if (!merge->run->with_source)
        return;
    g_autoptr(GArray) sorted = g_array_copy(merge->job->paths->sites);
    g_array_sort(sorted, by_file_and_line);
    const hd_site *first = (const hd_site *)sorted->data, *sites_end = first + sorted->len;
    for (const hd_site *next = first; first < sites_end; first = next) {
        while (next < sites_end && next->file == first->file)
            next++;
        if (first->file)
            add_file(merge, first, next);
    }
}

const hd_part hd_part_source = {.finish = finish};
