/* Starts a program anew, with heddle. glibc loads an audit library before any of the program's
 * code, so nothing runs twice. A preloaded library that does not fit stops the program, but an
 * audit library does not, and musl ignores it. Only functions that glibc 2.17 has may be called
 * here. */
#include "core/format/starter.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/format/options.h"
#include "core/job/run_folder.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

HD_EXPORT unsigned la_version(unsigned version)
{
    return version;
}

static uint64_t number_in(const char *text)
{
    return text ? hd_read_number(&text, 10) : 0;
}

static bool is_own_program(const char *path)
{
    char own[PATH_MAX], other[PATH_MAX];
    return path && strchr(path, '/') && realpath("/proc/self/exe", own) && realpath(path, other) &&
           strcmp(own, other) == 0;
}

/* The path that starts this program again with `words`, or NULL. For a script, the kernel has put
 * the interpreter first. A loader that is run as a command has dropped some of the words. */
static const char *path_to_start(char *const *words)
{
    const char *asked = (const char *)getauxval(AT_EXECFN);
    if (!getauxval(AT_BASE))
        return NULL;
    return is_own_program(asked) ? asked : is_own_program(words[0]) ? words[0] : NULL;
}

/* Returns false if this library is not listed, since starting anew would then never end. */
static bool leave_audit_list(void)
{
    const char *list = getenv("LD_AUDIT");
    char *copy = list && strstr(list, HD_STARTER_LIBRARY) ? strdup(list) : NULL;
    char *others = copy ? calloc(strlen(copy) + 1, 1) : NULL, *end = others;
    for (char *rest = copy, *entry; others && (entry = strsep(&rest, ":"));) {
        if (!strstr(entry, HD_STARTER_LIBRARY))
            end = stpcpy(stpcpy(end, end > others ? ":" : ""), entry);
    }
    bool has_left = others && (*others ? setenv("LD_AUDIT", others, 1) : unsetenv("LD_AUDIT")) == 0;
    free(copy);
    free(others);
    return has_left;
}

/* A static program never gets here, and its children must not pass for the task. */
static void start_task(int count, char **words)
{
    char **command = calloc((size_t)count + 5, sizeof *command);
    if (!command)
        return;
    command[0] = getenv(HD_VARIABLE_SITE_HEDDLE);
    command[1] = (char *)"site";
    command[2] = getenv(HD_VARIABLE_SITE_FOLDER);
    for (int i = 0; i < count; i++)
        command[3 + i] = words[i];
    unsetenv(HD_VARIABLE_SITE_HEDDLE);
    unsetenv(HD_VARIABLE_SITE_FOLDER);
    if (command[0] && command[2] && number_in(getenv("SLURM_TASK_PID")) == (uint64_t)getpid() &&
        is_own_program(words[0]))
        execv(command[0], command);
    free(command);
}

/* The mark tells `heddle run` that this has worked, and shows that its folder is in reach. */
static bool leave_mark(void)
{
    const char *folder = getenv(HD_VARIABLE_PARTS);
    char path[PATH_MAX];
    if (!folder || !hd_format_into(path, sizeof path, "%s/" HD_MARK_ENTERED, folder))
        return false;
    int mark = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return mark >= 0 && close(mark) == 0;
}

static int is_whole_libc(struct dl_phdr_info *library, __attribute__((unused)) size_t size,
                         __attribute__((unused)) void *unused)
{
    static const char *const parts[] = {"libdl.so.2", "libpthread.so.0"};
    const char *name = hd_file_name(library->dlpi_name);
    int folder_length = (int)(name - library->dlpi_name);
    bool is_whole = strcmp(name, "libc.so.6") == 0;
    for (size_t i = 0; is_whole && i < HD_COUNT(parts); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", folder_length, library->dlpi_name, parts[i]);
        is_whole = access(path, R_OK) == 0;
    }
    return is_whole;
}

/* An image may have only the parts of glibc that its program needs. */
static bool libraries_fit(void)
{
    const char *minor = strchr(gnu_get_libc_version(), '.');
    uint64_t least = number_in(getenv(HD_VARIABLE_LEAST_GLIBC));
    return minor && number_in(minor + 1) >= least &&
           (least >= HD_FIRST_GLIBC_IN_ONE_PART || dl_iterate_phdr(is_whole_libc, NULL));
}

static void enter_container(const char *libraries)
{
    const char *others = getenv("LD_PRELOAD");
    char *list;
    if (!libraries_fit() || !leave_mark() ||
        asprintf(&list, "%s%s%s", libraries, others ? ":" : "", others ? others : "") < 0)
        return;
    setenv("LD_PRELOAD", list, 1);
    setenv(HD_VARIABLE_ENTERED, "1", 1);
    free(list);
}

/* glibc gives constructors the arguments of main. Before 2.35 an audit library slows every call
 * between libraries, so a program that is left alone also starts anew, without this one. */
__attribute__((constructor)) static void start(int count, char **words)
{
    const char *path = count > 0 ? path_to_start(words) : NULL,
               *libraries = getenv(HD_VARIABLE_PRELOAD);
    /* Apptainer itself has yet to pass the variables on. */
    if (!path || (libraries && !getenv(HD_VARIABLE_CONTAINER)) || !leave_audit_list())
        return;
    if (getenv(HD_VARIABLE_SITE_FOLDER))
        start_task(count, words);
    else if (libraries)
        enter_container(libraries);
    unsetenv(HD_VARIABLE_PRELOAD);
    execv(path, words);
}
