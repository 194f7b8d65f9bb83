#include "host/run/program.h"

#include "core/base/string_builder.h"
#include "core/job/launcher.h"
#include "host/util/exit_status.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static char *find_unexecutable(const char *name)
{
    if (strchr(name, '/'))
        return access(name, F_OK) == 0 || errno == EACCES ? g_strdup(name) : NULL;
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *hd_program_find(const char *name, int *status, GError **error)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path) {
        /* Not made canonical, as ".." after a link leads elsewhere. */
        g_auto(GStrv) pieces = g_strsplit(path, "/./", -1);
        return g_strjoinv("/", pieces);
    }
    g_autofree char *unexecutable = find_unexecutable(name);
    *status = unexecutable ? HD_STATUS_NOT_EXECUTABLE : HD_STATUS_NOT_FOUND;
    if (unexecutable && g_file_test(unexecutable, G_FILE_TEST_IS_DIR))
        hd_fail(error, "cannot run %s: it is a folder.\nName the program itself.", name);
    else if (unexecutable)
        hd_fail(error, "cannot run %s: permission denied.\nMake it executable with `chmod +x %s`.",
                name, unexecutable);
    else if (strpbrk(name, " ="))
        hd_fail(error,
                "cannot run '%s': it is not found.\n"
                "Give the command without quotes, and put `env` before any NAME=VALUE.",
                name);
    else if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        hd_fail(error, "cannot run %s: it is not found in PATH.\nFor the file here, write ./%s.",
                name, name);
    else
        hd_fail(error, "cannot run %s: it is not found.\nCheck the spelling, and PATH.", name);
    return NULL;
}

const char *hd_program_guess(char *const *command)
{
    for (char *const *word = command; *word; word++) {
        const char *name = hd_file_name(*word);
        g_autofree char *path = g_find_program_in_path(*word);
        if (!hd_program_is_launcher(name) && !hd_program_is_shell(name) &&
            (path || (g_file_test(*word, G_FILE_TEST_IS_REGULAR) && access(*word, X_OK) == 0)))
            return *word;
    }
    return command[0];
}
