#include "host/run/mpi/mpi_tools.h"

#include "core/format/options.h"
#include "host/run/mpi/mpi_probe.h"
#include "host/run/mpi/mpi_tool_file.h"
#include "host/util/installation.h"
#include "host/util/word_lists.h"

#include <string.h>

static const char *const built_in[] = {"profile", "log", NULL};

static char **search_folders(void)
{
    const char *chosen = g_getenv(HD_VARIABLE_TOOL_PATH);
    g_auto(GStrv) folders = g_strsplit(chosen ? chosen : "", ":", -1);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (char **folder = folders; *folder; folder++)
        if (**folder)
            g_strv_builder_add(all, *folder);
    g_autofree char *own = hd_own_library("tools");
    g_strv_builder_add(all, own);
    return g_strv_builder_end(all);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *sorted_entries(const char *folder)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));)
        g_ptr_array_add(entries, g_strdup(entry));
    g_ptr_array_sort(entries, by_text);
    return entries;
}

char **hd_mpi_tools_installed(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    hd_add_word_list(names, (const char **)built_in);
    g_auto(GStrv) folders = search_folders();
    for (char **folder = folders; *folder; folder++) {
        g_autoptr(GPtrArray) entries = sorted_entries(*folder);
        for (guint i = 0; i < entries->len; i++) {
            char *entry = entries->pdata[i];
            g_autofree char *path = g_build_filename(*folder, entry, NULL);
            if (g_str_has_suffix(entry, ".so"))
                *strrchr(entry, '.') = '\0';
            else if (!g_file_test(path, G_FILE_TEST_IS_DIR))
                continue;
            g_strv_builder_add(names, entry);
        }
    }
    return g_strv_builder_end(names);
}

static char *find_on_path(const char *name)
{
    static const char *const forms[][2] = {{"", ".so"}, {"lib", ".so"}, {"", ""}};
    g_auto(GStrv) folders = search_folders();
    for (char **folder = folders; *folder; folder++) {
        for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
            g_autofree char *path = g_strconcat(*folder, "/", forms[i][0], name, forms[i][1], NULL);
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                return g_canonicalize_filename(path, NULL);
        }
    }
    return NULL;
}

static char *locate(const char *name, GError **error)
{
    bool is_path = strchr(name, '/');
    char *path = is_path || !*name ? NULL : find_on_path(name);
    if (!path && *name && g_file_test(name, G_FILE_TEST_EXISTS))
        path = g_canonicalize_filename(name, NULL);
    if (path)
        return path;
    g_auto(GStrv) installed = hd_mpi_tools_installed();
    g_autofree char *choices = g_strjoinv(", ", installed);
    hd_fail(error,
            "cannot find the tool '%s'%s.\nGive the path of its library, add its folder to "
            "%s, or name one of: %s.",
            name, is_path ? ": there is no such file" : "", HD_VARIABLE_TOOL_PATH, choices);
    return NULL;
}

static bool add_build(GString *plan, const char *path, GError **error)
{
    if (strpbrk(path, HD_LIST_SEPARATOR HD_MPI_BUILD_SEPARATOR) || strlen(path) >= HD_MPI_PATH_MAX)
        return hd_fail(error, "cannot pass the path of the tool %s to the job.\nRename it.", path);
    g_autofree char *serves = hd_mpi_tool_file_serves(path, error);
    if (!serves) {
        g_prefix_error(error, "cannot use the tool %s: ", path);
        return false;
    }
    g_string_append_printf(plan, "%s|%s" HD_MPI_BUILD_SEPARATOR, serves, path);
    return true;
}

static bool add_tool(GString *plan, const char *name, GError **error)
{
    g_autofree char *path = locate(name, error);
    if (!path)
        return false;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return add_build(plan, path, error);
    size_t before = plan->len;
    g_autoptr(GPtrArray) entries = sorted_entries(path);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *build = g_build_filename(path, entries->pdata[i], NULL);
        if (g_str_has_suffix(build, ".so") && !add_build(plan, build, error))
            return false;
    }
    return plan->len > before ||
           hd_fail(error, "the folder %s holds no tool.\nPut its builds there as *.so files.",
                   path);
}

static bool add_built_in(GString *plan, char *const *name, GError **error)
{
    if (g_strv_contains((const char *const *)name + 1, *name))
        return hd_fail(error, "the built-in tool '%s' has one place on the stack.\nName it once.",
                       *name);
    g_string_append_printf(plan, "|%s" HD_MPI_BUILD_SEPARATOR, *name);
    return true;
}

char *hd_mpi_tools_plan(char *const *names, GError **error)
{
    if (g_strv_length((char **)names) > HD_MPI_NAMED_TOOLS_MAX) {
        hd_fail(error, "too many tools.\nName at most %d.", HD_MPI_NAMED_TOOLS_MAX);
        return NULL;
    }
    g_autoptr(GString) plan = g_string_new("");
    for (char *const *name = names; *name; name++) {
        if (!(g_strv_contains(built_in, *name) ? add_built_in(plan, name, error)
                                               : add_tool(plan, *name, error)))
            return NULL;
        plan->str[plan->len - 1] = *HD_LIST_SEPARATOR;
    }
    return g_strdup(plan->str);
}

bool hd_mpi_tools_choose(const char **plan, const char *name, const heddle_mpi_identity *mpi,
                         hd_mpi_build *build, GError **error)
{
    const char *tool = *plan;
    if (hd_mpi_plan_choose(plan, mpi, build))
        return true;
    g_autoptr(GString) offers = g_string_new("");
    for (hd_mpi_build each; hd_mpi_plan_next_build(&tool, &each);)
        g_string_append_printf(offers, "\n%s serves '%s'", each.path, each.serves);
    g_autofree char *title = hd_mpi_title(mpi);
    return hd_fail(error,
                   "the tool '%s' has no build for %s (%s).%s\nBuild it for this MPI as well.",
                   name, title, hd_mpi_abi_name(mpi->abi), offers->str);
}
