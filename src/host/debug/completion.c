#include "host/debug/completion.h"

#include "core/base/classifier.h"
#include "host/debug/questions.h"

#include <string.h>

#define PATIENCE_US (10 * G_TIME_SPAN_SECOND)

/* The match is the start of a name that is neither a member nor one of gdb's own variables. */
static const char name_in_expression[] =
    "^\\s*(?:(?:p|print|inspect|output|disp|display|x|call|compare|[ar]?watch|whatis|ptype|printf|"
    "if|while|set\\s+var\\w*|cond\\w*\\s+\\d+|(?:dump|append)\\s.*\\s\\S+)(?:/\\w*)?|.*\\sif)"
    "(?:\\s|\\s.*[^\\w.%$:'\"])(?<!->)(?<!\\s-)\\K(?:[A-Za-z_]\\w*)?$";

typedef struct {
    hd_session *session;
    const char *start;
    GPtrArray *lines;
    int64_t deadline;
} completion;

static void offer(const completion *self, const char *rest)
{
    g_autofree char *printable = hd_printable(rest);
    g_autofree char *line = g_strconcat(self->start, printable, NULL);
    if (!g_ptr_array_find_with_equal_func(self->lines, line, g_str_equal, NULL))
        g_ptr_array_add(self->lines, g_steal_pointer(&line));
}

/* Compilers make variables of their own, whose names start with an underscore. */
static bool fits(const char *name, const char *word)
{
    return name && g_str_has_prefix(name, word) && (*word || *name != '_');
}

/* Each rank may be in another function. */
static void offer_locals(const completion *self, const GPtrArray *gdbs, const char *word)
{
    g_autoptr(GArray) questions = hd_gdb_questions_new();
    for (guint i = 0; i < gdbs->len; i++)
        hd_gdb_questions_add(questions, HD_GDB_AT(gdbs, i), "-stack-list-variables --no-values");
    hd_gdb_questions_ask(self->session, questions, self->deadline);
    for (guint i = 0; i < questions->len; i++) {
        const json_t *variables =
            json_object_get(HD_GDB_QUESTION_AT(questions, i)->result, "variables");
        for (size_t k = 0; k < json_array_size(variables); k++) {
            const char *name = hd_mi_text(json_array_get(variables, k), "name");
            if (fits(name, word))
                offer(self, name + strlen(word));
        }
    }
}

/* The library that holds a rank has variables too, and was built from the same tree as this file.
 */
static bool is_the_programs(const char *file)
{
    size_t root_length = strlen(__FILE__) - strlen("host/debug/completion.c");
    return hd_is_users_file(file) && strncmp(file, __FILE__, root_length) != 0;
}

/* gdb lists a variable of a module or namespace as `scope::name`. Whether the bare name can be used
 * here shows only when it is tried. */
static void offer_globals(const completion *self, hd_gdb *gdb, const char *word)
{
    g_autoptr(GArray) search = hd_gdb_questions_new();
    hd_gdb_questions_add(search, gdb, "-symbol-info-variables --name \"^%s\\\\|::%s\"", word, word);
    hd_gdb_questions_ask(self->session, search, self->deadline);
    const json_t *files =
        json_object_get(json_object_get(HD_GDB_QUESTION_AT(search, 0)->result, "symbols"), "debug");
    g_autoptr(GArray) trials = hd_gdb_questions_new();
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i), *symbols = json_object_get(file, "symbols");
        if (!is_the_programs(hd_mi_text(file, "fullname")))
            continue;
        for (size_t k = 0; k < json_array_size(symbols); k++) {
            const char *name = hd_mi_text(json_array_get(symbols, k), "name");
            const char *scope_end = name ? strrchr(name, ':') : NULL;
            if (!scope_end && fits(name, word)) {
                offer(self, name + strlen(word));
            } else if (scope_end && fits(scope_end + 1, word)) {
                hd_gdb_questions_add(trials, gdb, "whatis %s", scope_end + 1);
                g_ptr_array_add(tried, (char *)scope_end + 1);
            }
        }
    }
    hd_gdb_questions_ask(self->session, trials, self->deadline);
    for (guint i = 0; i < trials->len; i++) {
        if (HD_GDB_QUESTION_AT(trials, i)->answered)
            offer(self, (const char *)tried->pdata[i] + strlen(word));
    }
}

static void offer_gdbs_own(const completion *self, hd_gdb *gdb)
{
    g_autofree char *start = g_str_has_prefix(self->start, "compare ")
                                 ? g_strconcat("print", self->start + strlen("compare"), NULL)
                                 : g_strdup(self->start);
    g_autofree char *quoted = hd_mi_quote(start);
    g_autoptr(GArray) questions = hd_gdb_questions_new();
    hd_gdb_questions_add(questions, gdb, "-complete %s", quoted);
    hd_gdb_questions_ask(self->session, questions, self->deadline);
    const json_t *result = HD_GDB_QUESTION_AT(questions, 0)->result;
    const json_t *matches = json_object_get(result, "matches");
    for (size_t i = 0; i < json_array_size(matches); i++) {
        const char *match = json_string_value(json_array_get(matches, i));
        /* Fortran's names come back in lower case. */
        if (match && g_ascii_strncasecmp(match, start, strlen(start)) == 0)
            offer(self, match + strlen(start));
    }
    /* What a part of the matches has in common must not be filled in. */
    if (hd_mi_number(result, "max_completions_reached"))
        offer(self, "");
}

static int compare_lines(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

void hd_add_completions(hd_session *session, const GPtrArray *gdbs, const char *start,
                        GPtrArray *lines)
{
    if (gdbs->len == 0)
        return;
    completion self = {session, start, lines, g_get_monotonic_time() + PATIENCE_US};
    g_autoptr(GRegex) regex = g_regex_new(name_in_expression, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint known = lines->len;
    if (g_regex_match(regex, start, 0, &match)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        offer_locals(&self, gdbs, word);
        /* Without a first letter, gdb would read all the debug data of every library. */
        if (*word)
            offer_globals(&self, HD_GDB_AT(gdbs, 0), word);
    }
    if (lines->len == known)
        offer_gdbs_own(&self, HD_GDB_AT(gdbs, 0));
    g_ptr_array_sort(lines, compare_lines);
}
