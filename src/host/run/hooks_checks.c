/* Settles which checks run, and hands the suppressions to the merge. */
#include "core/format/checks.h"
#include "core/job/run_folder.h"
#include "host/checks/suppressions.h"
#include "host/run/hooks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static char *suppressions;

static void imply(hd_launch *launch, hd_option_id option, const char *check)
{
    char **checks = &launch->options[HD_OPTION_CHECK];
    if (!launch->options[option])
        return;
    g_autofree char *before = *checks;
    *checks = g_strjoin(",", check, before, NULL);
}

/* Reads no more than the limit, whatever kind of file it is. */
static bool add_file(GString *all, const char *path, GError **error)
{
    g_autofree char *name = hd_printable(path), *text = g_malloc(HD_SUPPRESSIONS_BYTES_MAX + 2);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, HD_SUPPRESSIONS_BYTES_MAX + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    text[size] = '\0';
    if (failure)
        return hd_fail(error, "cannot read the suppressions %s: %s.\nCheck the path.", name,
                       g_strerror(failure));
    if (all->len + size > HD_SUPPRESSIONS_BYTES_MAX || strlen(text) != size)
        return hd_fail(error,
                       "%s is not text, or makes the suppressions larger than 1 MiB.\n"
                       "`heddle report --view suppressions` prints what belongs there.",
                       name);
    g_string_append_printf(all, "%s\n", text);
    g_autoptr(GPtrArray) parsed = hd_suppressions_parse(name, text, error);
    return parsed != NULL;
}

static bool check(hd_launch *launch, GError **error)
{
    imply(launch, HD_OPTION_FILL, "meminit");
    imply(launch, HD_OPTION_CUDA_SYNC, "cuda");
    if (!launch->options[HD_OPTION_SUPPRESS])
        return true;
    g_auto(GStrv) paths = g_strsplit(launch->options[HD_OPTION_SUPPRESS], HD_LIST_SEPARATOR, -1);
    g_autoptr(GString) all = g_string_new(NULL);
    for (char **path = paths; *path; path++) {
        if (!add_file(all, *path, error))
            return false;
    }
    suppressions = g_strdup(all->str);
    return true;
}

static bool furnish(const hd_launch *launch, GError **error)
{
    g_autofree char *path = g_build_filename(launch->folder, HD_FILE_SUPPRESSIONS, NULL);
    return !suppressions || (launch->is_rank && launch->placement.rank != 0) ||
           g_file_set_contents_full(path, suppressions, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

const hd_run_hooks hd_hooks_checks = {.check = check, .furnish = furnish};
