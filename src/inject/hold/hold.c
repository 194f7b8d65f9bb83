/* Preloaded into every process of a job under `heddle debug`. It holds the program of each chosen
 * rank before main, until a debugger attaches. */
#include "core/format/hold.h"
#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/job/launcher.h"
#include "core/os/task.h"
#include "core/os/tracer.h"
#include "inject/hold/labels.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The id of the process that the launcher started for this rank. */
#define FIRST_PROCESS "HEDDLE_DEBUG_FIRST"
#define LOOK_INTERVAL_NS (20 * HD_MILLISECOND)

static volatile sig_atomic_t released;

/* A list that names a rank outside the job holds all ranks, so that heddle can refuse it before
 * the job has done anything. An open end, as in "0-", means up to the last rank. */
static bool is_chosen(const char *list, const hd_placement *placement)
{
    uint64_t rank = (uint64_t)placement->rank, size = (uint64_t)placement->ranks;
    do {
        uint64_t first = hd_read_number(&list, 10), last = first;
        if (*list == '-' && *++list == '\0')
            return rank >= first;
        if (list[-1] == '-')
            last = hd_read_number(&list, 10);
        if ((first <= rank && rank <= last) || (size > 0 && last >= size))
            return true;
    } while (*list++ == ',');
    return false;
}

/* As opposed to a wrapper, or a tool such as mkdir that a wrapper script runs first. */
static bool is_the_program(const char *path, bool is_first)
{
    const char *name = hd_file_name(path), *wanted = getenv(HD_HOLD_PROGRAM);
    if (wanted)
        return strcmp(name, wanted) == 0 || strcmp(program_invocation_short_name, wanted) == 0;
    if (hd_program_is_shell(name))
        return false;
    bool is_system_tool = hd_starts_with(path, "/usr/bin/") || hd_starts_with(path, "/bin/") ||
                          hd_starts_with(path, "/usr/sbin/");
    return is_first || !is_system_tool || hd_classify_module(path) == HD_CLASS_INTERPRETER ||
           dlsym(RTLD_DEFAULT, "PMPI_Init");
}

/* True in the rank's first process, also after it has executed another program. */
static bool enter_rank(int rank, bool launched)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    const char *first = getenv(FIRST_PROCESS);
    if (first)
        return strcmp(first, pid) == 0;
    setenv(FIRST_PROCESS, pid, 1);
    /* Here and not later, so that what a wrapper sends to a file or pipe has no labels. */
    if (launched && getenv(HD_HOLD_LABELS))
        hd_label_output(rank);
    return true;
}

static void write_note(const char *notes, const hd_placement *placement)
{
    char host[HOST_NAME_MAX + 1];
    hd_os_host_name(host, sizeof host);
    int pipe = open(notes, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    dprintf(pipe >= 0 ? pipe : STDERR_FILENO, HD_HOLD_MARK "%s %d %d %d %s\n", notes,
            placement->rank, placement->ranks, getpid(), host);
    close(pipe);
}

static void release(__attribute__((unused)) int signal)
{
    released = 1;
}

static void wait_for_debugger(const char *notes, const hd_placement *placement)
{
    struct sigaction before;
    sigaction(HD_HOLD_RELEASE_SIGNAL, &(struct sigaction){.sa_handler = release}, &before);
    hd_os_admit_tracers(true);
    write_note(notes, placement);
    /* Twice in a row, because `heddle stacks` is a tracer for an instant. */
    for (int sightings = 0; sightings < 2 && !released;) {
        nanosleep(&(struct timespec){.tv_nsec = LOOK_INTERVAL_NS}, NULL);
        sightings = hd_os_has_tracer() ? sightings + 1 : 0;
    }
    sigaction(HD_HOLD_RELEASE_SIGNAL, &before, NULL);
}

static void hold_if_chosen(const char *ranks, const char *notes)
{
    char path[PATH_MAX];
    hd_os_own_executable(path, sizeof path);
    if (hd_program_is_launcher(hd_file_name(path))) {
        unsetenv(FIRST_PROCESS);
        unsetenv(HD_HOLD_ALONE);
        return;
    }
    hd_placement placement = {.ranks = 1};
    bool launched = hd_placement_find(hd_own_variable, NULL, &placement);
    if ((!launched && !getenv(HD_HOLD_ALONE)) ||
        !is_the_program(path, enter_rank(placement.rank, launched)))
        return;
    bool chosen = is_chosen(ranks, &placement);
    unsetenv(HD_HOLD_RANKS); /* what the program starts is not held */
    if (!chosen)
        return;
    /* As on a terminal, so that what was printed shows at the next stop. */
    static char line[BUFSIZ];
    setvbuf(stdout, line, _IOLBF, sizeof line);
    wait_for_debugger(notes, &placement);
}

__attribute__((constructor)) static void before_main(void)
{
    int error = errno;
    const char *ranks = getenv(HD_HOLD_RANKS), *notes = getenv(HD_HOLD_NOTES);
    if (ranks && notes)
        hold_if_chosen(ranks, notes);
    errno = error;
}
