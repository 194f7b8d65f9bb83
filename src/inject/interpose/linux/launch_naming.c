/* Runs in a launcher as it loads, to give its launch a name and a note in the run's folder. */
#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "core/format/launch_note.h"
#include "core/format/options.h"
#include "core/job/launcher.h"
#include "core/job/run_folder.h"
#include "core/job/snapshot_request.h"
#include "core/os/clock.h"
#include "core/os/task.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Copies, since a launcher may change its arguments and its environment. */
static struct {
    int pid;
    char *folder, name[HD_NOTE_NAME_BYTES];
    hd_launch_note *note;
    size_t size;
} launch;

/* A daemon, or a launcher that only starts daemons for another, passes on the name it was given. */
static bool starts_launch(char *const *words)
{
    if (!hd_program_starts_ranks(hd_file_name(*words)))
        return false;
    const char *given = getenv(HD_VARIABLE_LAUNCH), *namer = given ? strchr(given, '-') : NULL;
    if (!namer)
        return true;
    for (char *const *word = words + 1; *word; word++) {
        if (hd_program_is_daemon(hd_file_name(*word)))
            return false;
    }
    namer++;
    return hd_read_number(&namer, 10) != (uint64_t)hd_os_parent_pid();
}

static void note_exit(int status, __attribute__((unused)) void *unused)
{
    if (hd_os_pid() != launch.pid)
        return;
    launch.note->end_epoch_ns = hd_os_epoch_ns();
    launch.note->exit_status = status & 0xff;
    hd_note_write(launch.folder, launch.name, launch.note, launch.size);
}

static void leave_note(uint64_t id, char *const *words)
{
    const char *folder = getenv(HD_VARIABLE_PARTS);
    launch.size = sizeof *launch.note;
    for (char *const *word = words; *word; word++)
        launch.size += strlen(*word) + 1;
    launch.folder = folder ? strdup(folder) : NULL;
    launch.note = launch.folder ? malloc(launch.size) : NULL;
    if (!launch.note)
        return;
    *launch.note = (hd_launch_note){.start_epoch_ns = hd_os_epoch_ns()};
    for (char *end = (char *)(launch.note + 1); *words; words++)
        end = stpcpy(end, *words) + 1;
    snprintf(launch.name, sizeof launch.name, HD_FOLDER_LAUNCHES "/%" PRIx64, id);
    if (hd_note_write(launch.folder, launch.name, launch.note, launch.size))
        on_exit(note_exit, NULL);
}

/* glibc gives constructors the arguments of main. This one comes before that which lists the
 * variables for Open MPI to carry to other hosts. */
__attribute__((constructor(101))) static void name_launch(int count, char **words)
{
    if (count < 1 || !getenv(HD_VARIABLE_RUN_ID) || !starts_launch(words))
        return;
    int kept_errno = errno;
    char host[sizeof((hd_segment_header *)NULL)->host], value[32];
    hd_os_host_name(host, sizeof host);
    launch.pid = hd_os_pid();
    uint64_t id = hd_hash_pair(hd_hash_bytes(hd_os_epoch_ns(), host, strlen(host)), launch.pid);
    snprintf(value, sizeof value, "%" PRIx64 "-%d", id, launch.pid);
    setenv(HD_VARIABLE_LAUNCH, value, 1);
    leave_note(id, words);
    errno = kept_errno;
}
