#include "inject/interpose/startup.h"

#include "core/base/string_builder.h"
#include "core/format/launch_note.h"
#include "core/job/launcher.h"
#include "core/job/live.h"
#include "core/os/clock.h"
#include "core/os/peek.h"
#include "core/os/task.h"
#include "core/unwind/modules.h"
#include "inject/interpose/kills.h"
#include "inject/interpose/signals.h"
#include "inject/interpose/system.h"
#include "inject/interpose/thread_life.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/monitor_thread.h"
#include "inject/runtime/process.h"
#include "inject/runtime/real_calls.h"
#include "inject/runtime/service.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static hd_segment_header identity;
static char live_folder[PATH_MAX];
static uint64_t checkpoint_interval_ns;

const char *hd_option(hd_option_id id)
{
    const char *value = getenv(hd_option_variable(id));
    return value && *value ? value : NULL;
}

static uint64_t number_in(const char *text, unsigned base, uint64_t otherwise)
{
    return text ? hd_read_number(&text, base) : otherwise;
}

static const char *program_name(void)
{
    return hd_file_name(hd_program_path());
}

static bool is_launcher_or_shell(const char *name)
{
    return hd_program_is_launcher(name) || hd_program_is_shell(name) ||
           hd_python_runs_launcher(name, "/proc/self/cmdline");
}

static void describe_launch(const hd_placement *placement)
{
    uint64_t launch = number_in(getenv(HD_VARIABLE_LAUNCH), 16, 0);
    if (placement->spawned) {
        identity.world = placement->world;
        identity.spawned = hd_launch_tag_of_id(launch);
    } else if (launch && placement->rank != HD_NO_RANK) {
        identity.world = launch;
    } else if (placement->world != number_in(getenv(HD_VARIABLE_OWN_WORLD), 16, 0)) {
        identity.world = placement->world;
    }
}

static void describe_process(void)
{
    memcpy(identity.magic, HD_SEGMENT_MAGIC, sizeof identity.magic);
    identity.version = HD_SEGMENT_VERSION;
    identity.used = identity.header_size = sizeof identity;
    identity.run_id = number_in(getenv(HD_VARIABLE_RUN_ID), 16, 0);
    hd_placement placement = {.rank = HD_NO_RANK};
    hd_placement_find(hd_own_variable, NULL, &placement);
    identity.rank = placement.rank;
    identity.ranks = placement.ranks;
    describe_launch(&placement);
    hd_os_host_name(identity.host, sizeof identity.host);
    hd_format_into(identity.program, sizeof identity.program, "%s", program_name());
    hd_format_into(identity.parts, sizeof identity.parts, "%s", getenv(HD_VARIABLE_PARTS));
}

static void start_measuring(hd_stack_bounds stack, bool forked)
{
    identity.pid = hd_os_pid();
    identity.parent_pid = hd_os_parent_pid();
    identity.start_epoch_ns = hd_os_epoch_ns();
    identity.start_monotonic_ns = hd_os_now_ns();
    if (!hd_process_open(&identity, live_folder))
        return;
    if (!hd_threads_reset()) {
        hd_process_disown();
        return;
    }
    hd_checkpointer_start(checkpoint_interval_ns);
    HD_SERVICES_CALL(process_start, forked);
    if (!hd_adopt_first_thread(stack))
        return;
    hd_monitor_start();
    HD_SERVICES_CALL(thread_ready, hd_thread_self);
}

/* Runs in every child, even of the forks inside libc that no wrapper sees. */
static void forget_parent(void)
{
    hd_thread_self = NULL;
    hd_process_disown();
    hd_monitor_forget();
    hd_modules_after_fork();
}

/* A thread that is made earlier starts heddle first, so none can be unloading a library. */
static bool list_modules(void)
{
    hd_peek_set_alone(true);
    bool is_listed = hd_modules_start();
    hd_peek_set_alone(false);
    return is_listed;
}

static void start(void)
{
    if (!getenv(HD_VARIABLE_RUN_ID) || !getenv(HD_VARIABLE_PARTS) || !list_modules())
        return;
    hd_format_into(live_folder, sizeof live_folder, "%s", hd_live_folder(getenv(HD_VARIABLE_LIVE)));
    hd_signals_find_senders();
    if (hd_program_is_launcher(program_name()))
        hd_kills_watch_launcher(live_folder, getenv(HD_VARIABLE_PARTS),
                                number_in(getenv(HD_VARIABLE_RUN_ID), 16, 0));
    if (is_launcher_or_shell(program_name()))
        return;
    hd_os_read_clocks_directly();
    hd_real_calls_find();
    hd_monitor_thread_prepare();
    describe_process();
    checkpoint_interval_ns = number_in(hd_option(HD_OPTION_CHECKPOINT), 10, 30 * HD_SECOND);
    if (pthread_atfork(NULL, NULL, forget_parent) == 0)
        start_measuring(hd_main_stack_bounds(), false);
}

__attribute__((constructor)) void hd_start_once(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started))
        return;
    int kept_errno = errno;
    start();
    errno = kept_errno;
}

void hd_start_forked(hd_stack_bounds stack)
{
    start_measuring(stack, true);
}

__attribute__((destructor)) static void end_at_exit(void)
{
    hd_checkpointer_end(HD_ENDING_EXIT, 0);
}
