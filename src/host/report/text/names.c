#include "host/report/text/names.h"

#include "host/report/text/text.h"

#include <string.h>

#define CUT ".."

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

char *hd_place(const char *file, uint32_t line)
{
    if (!file || !*file)
        return g_strdup("");
    g_autofree char *name = g_path_get_basename(file);
    return line ? g_strdup_printf("%s:%u", name, line) : g_steal_pointer(&name);
}

char *hd_module_label(const char *module)
{
    char *name = hd_place(module, 0), *suffix = g_strrstr(name, ".so");
    if (suffix && !suffix[3 + strspn(suffix + 3, ".0123456789")])
        *suffix = '\0';
    return name;
}

char *hd_site_place(const hd_paths *paths, hd_id id)
{
    const hd_site *site = hd_paths_site(paths, id);
    const hd_function *function = hd_paths_function(paths, site->function);
    if (site->file)
        return hd_place(hd_paths_file(paths, site->file), site->line);
    return hd_module_label(function->kind == HD_FRAME_UNNAMED ? "" : function->module);
}

const char *hd_state_label(hd_state state)
{
    return (const char *[HD_STATE_COUNT]){"working", "scheduling", "idle", "in MPI",
                                          "blocked"}[state];
}

const char *hd_state_key(hd_state state)
{
    return (const char *[HD_STATE_COUNT]){"work", "overhead", "idle", "mpi", "blocked"}[state];
}
