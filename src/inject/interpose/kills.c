/* Signal-safe. */
#include "inject/interpose/kills.h"

#include "core/base/string_builder.h"
#include "core/job/snapshot_request.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <signal.h>

static const char *_Atomic launchers_live_folder;
static char run_folder[sizeof((hd_segment_header *)NULL)->parts];
static uint64_t launchers_run_id;

void hd_kills_watch_launcher(const char *live_folder, const char *folder, uint64_t run_id)
{
    hd_format_into(run_folder, sizeof run_folder, "%s", folder);
    launchers_run_id = run_id;
    launchers_live_folder = live_folder;
}

void hd_before_kill(int target, int signal)
{
    if (signal == SIGKILL && hd_process_owns_segment())
        HD_SERVICES_CALL(process_kill, target);
    if (signal != SIGKILL && signal != SIGTERM)
        return;
    /* Whoever is dead before a launcher's first blow was not ended by that launcher. */
    const char *live_folder = atomic_exchange(&launchers_live_folder, NULL);
    if (!live_folder)
        return;
    hd_live_witness_kills(live_folder, launchers_run_id);
    uint64_t now_ns = hd_os_epoch_ns();
    hd_note_write(run_folder, HD_FILE_STRUCK, &now_ns, sizeof now_ns);
}
