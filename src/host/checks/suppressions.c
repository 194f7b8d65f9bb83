#include "host/checks/suppressions.h"

#include "core/base/string_builder.h"
#include "core/format/checks.h"
#include "host/query/own_lines.h"
#include "host/util/values.h"

#include <fnmatch.h>
#include <string.h>

#define ANY_FRAMES "..."
#define LINE_BYTES_MAX 4096
#define NAME_BYTES_MAX 300
#define FRAMES_PRINTED_MAX 8

typedef struct {
    int kind; /* HD_FAULT_KIND_COUNT for any */
    char **patterns;
} suppression;

static void free_suppression(gpointer entry)
{
    g_strfreev(((suppression *)entry)->patterns);
    g_free(entry);
}

/* In the order of hd_fault_kind, and then "*". */
static char *kind_choices(void)
{
    GString *choices = g_string_new(NULL);
    for (hd_fault_kind fault = 0; fault < HD_FAULT_KIND_COUNT; fault++)
        g_string_append_printf(choices, "%s|",
                               hd_finding_kind_name(hd_finding_kind_of_fault(fault)));
    return g_string_free(g_string_append_c(choices, '*'), FALSE);
}

static bool parse_line(hd_suppressions *list, const char *place, const char *line, GError **error)
{
    if (strlen(line) > LINE_BYTES_MAX)
        return hd_fail(error, "%s: the line is over %d bytes long.\nShorten its names with *.",
                       place, LINE_BYTES_MAX);
    g_autofree char *kinds = kind_choices();
    g_auto(GStrv) halves = g_strsplit(line, ":", 2);
    if (!halves[1])
        return hd_fail(error,
                       "%s: there is no colon.\nWrite KIND: FRAME; FRAME, where KIND is one of %s.",
                       place, kinds);
    suppression *entry = g_new(suppression, 1);
    entry->patterns = g_strsplit(halves[1], ";", -1);
    g_ptr_array_add(list, entry);
    g_autofree char *what = g_strconcat(place, ": the kind", NULL);
    if (!hd_parse_choice(what, halves[0], kinds, &entry->kind, error))
        return false;
    char **pattern = entry->patterns;
    do {
        if (!*pattern || !*g_strstrip(*pattern))
            return hd_fail(error,
                           "%s: a frame is empty.\nGive a function, a file, FILE:LINE, a library, "
                           "or ... for any frames.",
                           place);
    } while (*++pattern);
    return true;
}

/* A # inside a word belongs to it, as in {lambda#2}. */
static bool starts_comment(const char *line, const char *at)
{
    return *at == '#' && (at == line || g_ascii_isspace(at[-1]) || at[-1] == ';' || !at[1] ||
                          g_ascii_isspace(at[1]));
}

static void cut_comment(char *line)
{
    for (char *at = line; *at; at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else if (starts_comment(line, at)) {
            *at = '\0';
            return;
        }
    }
}

/* Undoes what editors and web pages do to text: other line ends, a byte order mark, spaces that do
 * not break or have no width, and an ellipsis for three dots. */
static char **plain_lines(const char *text)
{
    static const char *const spellings[][2] = {{"\r\n", "\n"},  {"\r", "\n"},
                                               {"\ufeff", ""},  {"\u200b", ""},
                                               {"\u00a0", " "}, {"\u2026", ANY_FRAMES}};
    g_autofree char *plain = g_strdup(text);
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_auto(GStrv) pieces = g_strsplit(plain, spellings[i][0], -1);
        g_free(plain);
        plain = g_strjoinv(spellings[i][1], pieces);
    }
    return g_strsplit(plain, "\n", -1);
}

hd_suppressions *hd_suppressions_parse(const char *source, const char *text, GError **error)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(free_suppression);
    g_auto(GStrv) lines = plain_lines(text);
    for (guint i = 0; lines[i]; i++) {
        cut_comment(lines[i]);
        const char *line = g_strstrip(lines[i]);
        g_autofree char *place = g_strdup_printf("%s:%u", source, i + 1);
        if (*line && !parse_line(list, place, line, error))
            return NULL;
    }
    return g_steal_pointer(&list);
}

/* Brackets are common in C++ names, so a name also matches itself. */
static bool fits(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

static bool fits_file(const char *pattern, const char *path)
{
    return path && *path && (fits(pattern, path) || fits(pattern, hd_file_name(path)));
}

static bool fits_frame(const char *pattern, const hd_paths *paths, hd_id path)
{
    const hd_site *site = hd_path_site(paths, path);
    const hd_function *function = hd_paths_function(paths, site->function);
    const char *file = hd_paths_file(paths, site->file);
    g_autofree char *place = file ? g_strdup_printf("%s:%u", file, site->line) : NULL;
    return fits(pattern, function->name) || fits_file(pattern, function->module) ||
           fits_file(pattern, file) || fits_file(pattern, place);
}

/* After a miss only the latest "..." needs to take one more frame, so the time stays quadratic. */
static bool fits_path(char **pattern, const hd_paths *paths, hd_id path)
{
    char **after_gap = NULL;
    hd_id gap_end = 0;
    while (*pattern) {
        if (strcmp(*pattern, ANY_FRAMES) == 0) {
            after_gap = ++pattern;
            gap_end = path;
        } else if (path && fits_frame(*pattern, paths, path)) {
            pattern++;
            path = hd_paths_path(paths, path)->parent;
        } else if (after_gap && gap_end) {
            pattern = after_gap;
            path = gap_end = hd_paths_path(paths, gap_end)->parent;
        } else {
            return false;
        }
    }
    return true;
}

bool hd_suppressions_match(const hd_suppressions *suppressions, const hd_finding *finding,
                           const hd_paths *paths)
{
    for (guint i = 0; finding->check_rule && i < suppressions->len; i++) {
        const suppression *entry = g_ptr_array_index(suppressions, i);
        if ((entry->kind == HD_FAULT_KIND_COUNT ||
             hd_finding_kind_of_fault(entry->kind) == finding->kind) &&
            fits_path(entry->patterns, paths, finding->path))
            return true;
    }
    return false;
}

static void append_pattern(GString *line, const char *name)
{
    size_t start = line->len;
    for (const char *whole = name; *name && line->len - start < NAME_BYTES_MAX; name++) {
        if (strchr("*?[\\", *name) || starts_comment(whole, name))
            g_string_append_c(line, '\\');
        if (g_ascii_isprint(*name) && *name != ';')
            g_string_append_c(line, *name);
        else if (line->str[line->len - 1] != '*' || line->str[line->len - 2] == '\\')
            g_string_append_c(line, '*');
    }
    if (*name)
        g_string_append_c(line, '*');
}

/* Functions and not lines, so that it outlives edits. It ends one frame past the user's first. */
char *hd_suppression_for(const hd_finding *finding)
{
    GString *line = g_string_new(hd_finding_kind_name(finding->kind));
    g_string_append(line, ": ");
    guint count = MIN(finding->stack->len, FRAMES_PRINTED_MAX);
    for (guint i = 0; i < count; i++) {
        const hd_named_frame *frame = &g_array_index(finding->stack, hd_named_frame, i);
        g_string_append(line, i ? "; " : "");
        append_pattern(line, frame->function);
        if (hd_is_users_file(frame->file))
            count = MIN(count, i + 2);
    }
    g_string_append(line, count ? "" : ANY_FRAMES);
    return g_string_free(line, FALSE);
}
