/* Keeps what the launcher told this process, so that the merge can hold it against what MPI says.
 */
#include "core/base/hash.h"
#include "core/format/placement.h"
#include "core/job/launcher.h"
#include "core/os/file.h"
#include "core/os/linux/syscall.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#define TEXT_BYTES 4096

static hd_launched_record launched;

/* srun also serves to run many separate tasks, which differ in their arguments or their folders. */
static uint64_t hash_of_task(void)
{
    char text[TEXT_BYTES] = {0};
    long size = hd_file_read_text("/proc/self/cmdline", text, sizeof text);
    uint64_t hash = hd_hash_bytes(0, text, (size_t)HD_MAX(size, 0));
    size = HD_SYSCALL(getcwd, text, sizeof text);
    return hd_hash_bytes(hash, text, (size_t)HD_MAX(size, 0));
}

static void start(bool forked)
{
    hd_placement placement;
    if (!forked && hd_placement_find(hd_own_variable, NULL, &placement))
        launched =
            (hd_launched_record){.launcher = placement.kind,
                                 .rank = placement.rank,
                                 .ranks = placement.ranks,
                                 .task = placement.kind == HD_LAUNCHER_SLURM ? hash_of_task() : 0};
    if (launched.launcher == HD_LAUNCHER_NONE)
        return;
    hd_table table;
    hd_table_init(&table, hd_process_segment(), HD_KIND_LAUNCHED, HD_OWNER_PROCESS, sizeof launched,
                  1);
    hd_launched_record *record = hd_table_reach(&table, 0);
    if (record)
        *record = launched;
}

const hd_service hd_service_launch = {.process_start = start};
