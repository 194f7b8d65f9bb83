/* Signal-safe. */
#include "inject/fault/ancestors.h"

#include "core/base/attributes.h"
#include "core/format/options.h"
#include "core/job/launcher.h"
#include "core/os/clock.h"
#include "core/os/processes.h"
#include "core/os/task.h"
#include "inject/runtime/process.h"

#include <signal.h>

#define ANCESTORS_MAX 32

static bool is_of_job(const hd_other_process *process)
{
    return !hd_program_is_launcher(process->name) && !hd_program_is_launcher(process->program) &&
           hd_os_process_has_variable(process->pid, HD_VARIABLE_PARTS, hd_process_header()->parts);
}

static void await_end(const hd_other_process *process, uint64_t patience_ns)
{
    uint64_t deadline_ns = hd_os_now_ns() + patience_ns;
    while (hd_os_process_lives(process) && hd_os_now_ns() < deadline_ns)
        hd_os_sleep(2 * HD_MILLISECOND);
}

void hd_end_ancestors(uint64_t grace_ns)
{
    hd_other_process line[ANCESTORS_MAX];
    int count = 0, pid = hd_os_parent_pid();
    while (count < ANCESTORS_MAX && hd_os_find_process(pid, &line[count]) &&
           is_of_job(&line[count]))
        pid = line[count++].parent;
    while (count-- > 0) {
        /* Any other program is measured, and hears of the end by itself. */
        if (hd_program_is_shell(line[count].program))
            hd_os_signal_other(&line[count], SIGTERM);
        await_end(&line[count], grace_ns);
        if (hd_os_signal_other(&line[count], SIGKILL))
            await_end(&line[count], grace_ns);
    }
}
