/* dyld not only ignores DYLD_INSERT_LIBRARIES in a protected program but removes it, so shells and
 * launchers are judged like any other. */
#include "host/run/macho_obstacle.h"
#include "host/run/program.h"
#include "host/symbols/macho/macho_file.h"

#include <crt_externs.h>
#include <limits.h>
#include <mach-o/loader.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_protected(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_flags & SF_RESTRICTED;
}

static bool gains_privileges(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

static char *interpreter_of(const char *path)
{
    char line[PATH_MAX];
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    bool is_script = fgets(line, sizeof line, file) && g_str_has_prefix(line, "#!");
    fclose(file);
    if (!is_script)
        return NULL;
    const char *name = line + 2 + strspn(line + 2, " \t");
    return g_strndup(name, strcspn(name, " \t\r\n"));
}

bool hd_program_check(const char *path, GError **error)
{
    g_autofree char *interpreter = interpreter_of(path);
    const char *runs = interpreter ? interpreter : path;
    if (is_protected(runs))
        return hd_fail(error,
                       "cannot sample %s: System Integrity Protection keeps heddle's library out "
                       "of %s and all that it starts.\n"
                       "Put `heddle run` right before your own program, inside the script if there "
                       "is one.",
                       path, interpreter ? interpreter : "it");
    if (gains_privileges(runs))
        return hd_fail(error,
                       "cannot sample %s: it is setuid or setgid, so macOS inserts no library.\n"
                       "Run a plain copy of it, as `cp` makes.",
                       path);
    g_autoptr(GMappedFile) mapping = hd_macho_map(runs);
    uint32_t processor = (uint32_t)_NSGetMachExecuteHeader()->cputype;
    const char *obstacle = mapping ? hd_macho_obstacle(hd_mapped_bytes(mapping), processor) : NULL;
    return !obstacle || hd_fail(error, "cannot sample %s: %s", runs, obstacle);
}
