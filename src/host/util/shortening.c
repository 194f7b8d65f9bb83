#include "host/util/shortening.h"

#include "host/util/error.h"

#include <string.h>

#define CUT ".."

static int columns_of(const char *character)
{
    gunichar code = g_utf8_get_char(character);
    if (code < 0x80)
        return 1;
    return g_unichar_iszerowidth(code) ? 0 : 1 + g_unichar_iswide(code);
}

int hd_text_columns(const char *valid)
{
    int columns = 0;
    for (; *valid; valid = g_utf8_next_char(valid))
        columns += columns_of(valid);
    return columns;
}

size_t hd_text_fitting(const char *valid, int columns)
{
    const char *end = valid;
    while (*end && (columns -= columns_of(end)) >= 0)
        end = g_utf8_next_char(end);
    return (size_t)(end - valid);
}

char *hd_shorten_text(const char *valid, int columns)
{
    if (!valid[hd_text_fitting(valid, columns)])
        return g_strdup(valid);
    int kept = MAX(columns - (int)strlen(CUT), 0);
    return g_strdup_printf("%.*s%.*s", (int)hd_text_fitting(valid, kept), valid,
                           MAX(columns - kept, 0), CUT);
}

/* The length of the text at `at` that has brackets which enclose no arguments, or 0. */
static size_t literal_brackets(const char *at)
{
    static const char *const literals[] = {"(anonymous namespace)", "operator()", "operator->"};
    for (size_t i = 0; i < G_N_ELEMENTS(literals); i++) {
        if (g_str_has_prefix(at, literals[i]))
            return strlen(literals[i]);
    }
    if (!g_str_has_prefix(at, "operator"))
        return 0;
    return strlen("operator") + strspn(at + strlen("operator"), "<=>");
}

/* Replaces each outermost bracketed group. A name whose brackets do not match stays as it is. */
static char *without_groups(const char *name, const char brackets[2], const char *replacement)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at;) {
        size_t length = literal_brackets(at);
        if (!length && *at == brackets[0])
            g_string_append(kept, depth++ ? "" : replacement);
        else if (!length && *at == brackets[1] && depth)
            depth--;
        else if (!depth)
            g_string_append_len(kept, at, (gssize)MAX(length, 1));
        at += MAX(length, 1);
    }
    return g_strdup(depth || !kept->len ? name : kept->str);
}

static char *without_parameters(const char *name)
{
    char *shorter = without_groups(name, "()", "");
    if (g_str_has_suffix(shorter, " const"))
        shorter[strlen(shorter) - strlen(" const")] = '\0';
    return shorter;
}

static char *without_template_arguments(const char *name)
{
    /* Python's <module> and <lambda> are no templates. */
    return *name == '<' ? g_strdup(name) : without_groups(name, "<>", "<>");
}

static char *innermost_scopes(const char *name, int count)
{
    const char *start = name + strlen(name);
    while (start && count--)
        start = g_strrstr_len(name, start - name, "::");
    return g_strdup(start && start[2] ? start + 2 : name);
}

static char *class_and_member(const char *name)
{
    return innermost_scopes(name, 2);
}

static char *member_alone(const char *name)
{
    return innermost_scopes(name, 1);
}

static bool fits(char **names, int columns)
{
    g_autofree char *joined = g_strjoinv(HD_PATH_SEPARATOR, names);
    return hd_text_columns(joined) <= columns;
}

static void simplify(char **names, int columns, char *(*simpler)(const char *name))
{
    if (fits(names, columns))
        return;
    for (; *names; names++) {
        g_autofree char *old = *names;
        *names = simpler(old);
    }
}

/* The last function says most, then its caller, then the first, then the other near ones. */
static char *without_middle(char **names, int columns)
{
    guint last = g_strv_length(names) - 1, start = last;
    int room = columns - (int)strlen(CUT HD_PATH_SEPARATOR) - hd_text_columns(names[last]);
    bool with_first = false;
    for (; start > 1; start--) {
        int needed = hd_text_columns(names[start - 1]) + (int)strlen(HD_PATH_SEPARATOR);
        if (needed > room)
            break;
        room -= needed;
        needed = hd_text_columns(names[0]) + (int)strlen(HD_PATH_SEPARATOR);
        if (start == last && needed <= room) {
            with_first = true;
            room -= needed;
        }
    }
    g_autofree char *tail = g_strjoinv(HD_PATH_SEPARATOR, names + start);
    return g_strconcat(with_first ? names[0] : "", with_first ? HD_PATH_SEPARATOR : "",
                       CUT HD_PATH_SEPARATOR, tail, NULL);
}

/* The demangler writes "A<B<C> > ", so a separator counts only outside brackets. */
static char **split_path(const char *path)
{
    GPtrArray *names = g_ptr_array_new();
    const char *start = path;
    int depth = 0;
    for (const char *at = path; *at; at += MAX(literal_brackets(at), 1)) {
        if (!depth && at >= start && g_str_has_prefix(at, HD_PATH_SEPARATOR)) {
            g_ptr_array_add(names, g_strndup(start, (gsize)(at - start)));
            start = at + strlen(HD_PATH_SEPARATOR);
        }
        depth += (*at == '<') - (*at == '>' && depth);
    }
    g_ptr_array_add(names, g_strdup(start));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

char *hd_shorten_name(const char *valid, int columns)
{
    if (hd_text_columns(valid) <= columns)
        return g_strdup(valid);
    g_auto(GStrv) names = split_path(valid);
    simplify(names, columns, without_parameters);
    simplify(names, columns, without_template_arguments);
    simplify(names, columns, class_and_member);
    char **last = &names[g_strv_length(names) - 1];
    bool crowded = last > names && !fits(last - 1, columns - (int)strlen(CUT HD_PATH_SEPARATOR));
    if (crowded && !fits(names, columns)) {
        g_autofree char *caller = last[-1];
        last[-1] = member_alone(caller);
    }
    if (fits(names, columns))
        return g_strjoinv(HD_PATH_SEPARATOR, names);
    if (names[1]) {
        g_autofree char *ends = without_middle(names, columns);
        if (hd_text_columns(ends) <= columns)
            return g_steal_pointer(&ends);
    }
    simplify(last, columns, member_alone);
    return hd_shorten_text(*last, columns);
}

char *hd_bare_name(const char *name, int columns)
{
    g_autofree char *valid = hd_printable(name);
    g_autofree char *bare = without_parameters(valid);
    return hd_shorten_name(bare, columns);
}
