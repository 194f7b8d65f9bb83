/* Each rank leaves a file. Rank 0 counts them and makes the decision. A rank that tires of waiting
 * decides "no" itself; whoever creates that name first has decided for all. A folder is yes and a
 * file is no: on a full disk, content might never follow the name. */
#include "inject/check/mpi/agreement.h"

#include "core/job/snapshot_request.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "inject/mpi/entry/tool.h"
#include "inject/runtime/process.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define GRACE_NS HD_SECOND           /* for a file that should be there already */
#define PATIENCE_NS (20 * HD_SECOND) /* for a rank that is known to be at work */

typedef enum {
    ENTRY_NONE,
    ENTRY_FILE,
    ENTRY_FOLDER
} entry_kind;

static char votes[32]; /* a folder within the run's */

static const char *name_of(const char *vote)
{
    static char name[HD_NOTE_NAME_BYTES];
    snprintf(name, sizeof name, "%s/%s", votes, vote);
    return name;
}

static const char *path_of(const char *vote)
{
    static char path[PATH_MAX + HD_NOTE_NAME_BYTES];
    snprintf(path, sizeof path, "%s/%s", hd_process_header()->parts, name_of(vote));
    return path;
}

static void leave_mark(int rank)
{
    char vote[16];
    snprintf(vote, sizeof vote, "%d", rank);
    hd_note_write(hd_process_header()->parts, name_of(vote), NULL, 0);
}

void hd_agreement_offer(void)
{
    const hd_segment_header *process = hd_process_header();
    snprintf(votes, sizeof votes, HD_PREFIX_VOTES "%" PRIx64, process->world);
    if (process->rank != HD_NO_RANK && process->ranks != 1)
        leave_mark(process->rank);
}

static void pause_after(uint64_t waited_ns)
{
    hd_os_sleep(HD_MIN(waited_ns / 4 + 100 * HD_MICROSECOND, HD_SECOND / 4));
}

static void count_mark(const char *name, void *count)
{
    *(int *)count += *name >= '0' && *name <= '9';
}

static bool all_have_marks(int ranks)
{
    for (uint64_t start = hd_os_now_ns();; pause_after(hd_os_now_ns() - start)) {
        int count = 0;
        bool last = hd_os_now_ns() - start > GRACE_NS;
        hd_folder_each(path_of(""), count_mark, &count);
        if (count >= ranks || last)
            return count >= ranks;
    }
}

/* NFS remembers for a while that a name was absent, but asks again when its folder is opened. */
static void refresh_votes(void)
{
    int folder = hd_file_open(path_of(""), HD_FILE_READ);
    if (folder >= 0)
        hd_file_close(folder);
}

static entry_kind await_entry(const char *name, uint64_t patience_ns)
{
    for (uint64_t start = hd_os_now_ns();; pause_after(hd_os_now_ns() - start)) {
        bool last = hd_os_now_ns() - start > patience_ns;
        char text[2];
        refresh_votes();
        int result = hd_file_read_text(path_of(name), text, sizeof text);
        entry_kind kind = result >= 0 ? ENTRY_FILE : result == -EISDIR ? ENTRY_FOLDER : ENTRY_NONE;
        if (kind != ENTRY_NONE || last)
            return hd_folder_is_own(hd_process_header()->parts) ? kind : ENTRY_NONE;
    }
}

static bool decide(bool proposal)
{
    int folder = hd_folder_open_own(hd_process_header()->parts);
    if (folder < 0)
        return false;
    bool is_yes = proposal && hd_folder_make_in(folder, name_of(HD_FILE_DECISION)) == 0;
    int file = is_yes ? -1 : hd_file_open_in(folder, name_of(HD_FILE_DECISION), HD_FILE_NEW);
    hd_file_close(folder);
    if (file >= 0)
        hd_file_close(file);
    return is_yes ||
           (file == -EEXIST && await_entry(HD_FILE_DECISION, PATIENCE_NS) == ENTRY_FOLDER);
}

/* Hydra gives the worlds that a job spawns nothing by which their votes could be kept apart. */
static bool is_nameless_world(void)
{
    heddle_mpi_handle parent = 0;
    heddle_MPI_Comm_get_parent(&hd_mpi_direct, &parent);
    return !hd_process_header()->world && parent != hd_mpi.COMM_NULL;
}

bool hd_agreement_reach(int rank, int ranks)
{
    if (ranks == 1)
        return true;
    if (is_nameless_world()) {
        HD_NOTICE("the check 'mpi' compares nothing between processes that were spawned.");
        return false;
    }
    leave_mark(rank);
    entry_kind decision = rank && await_entry("0", GRACE_NS)
                              ? await_entry(HD_FILE_DECISION, PATIENCE_NS)
                              : ENTRY_NONE;
    bool agreed = decision ? decision == ENTRY_FOLDER : decide(!rank && all_have_marks(ranks));
    if (!agreed)
        HD_NOTICE("not all ranks have the check 'mpi', so it sent no messages and compared nothing "
                  "between ranks; it checked each call alone.\nGive every rank the same --check "
                  "and the same -o, on a file system that all hosts share.");
    return agreed;
}
