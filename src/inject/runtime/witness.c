/* Signal-safe. */
#include "inject/runtime/witness.h"

#include "core/base/attributes.h"
#include "core/job/launcher.h"
#include "core/os/clock.h"
#include "core/os/processes.h"
#include "core/os/task.h"

#include <signal.h>
#include <string.h>

#define ANCESTORS_MAX 32
#define PATIENCE_NS (2 * HD_SECOND)

typedef struct {
    int supervisor;
    hd_other_process witness;
} search;

static int find_supervisor(void)
{
    hd_other_process ancestor = {.parent = hd_os_parent_pid()};
    for (int i = 0; i < ANCESTORS_MAX && hd_os_find_process(ancestor.parent, &ancestor); i++) {
        if (strcmp(ancestor.name, "heddle") == 0)
            return ancestor.pid;
    }
    return 0;
}

static void note_if_witness(const hd_other_process *process, void *context)
{
    search *state = context;
    if (process->parent == state->supervisor && strcmp(process->name, HD_WITNESS_NAME) == 0)
        state->witness = *process;
}

bool hd_witness_dismiss(void)
{
    search state = {.supervisor = hd_os_process_ids_are_own() ? find_supervisor() : 0};
    if (state.supervisor)
        hd_os_each_process(note_if_witness, &state);
    int pid = state.witness.pid;
    if (!pid || !hd_os_signal_other(&state.witness, SIGKILL))
        return false;
    uint64_t deadline_ns = hd_os_now_ns() + PATIENCE_NS;
    while (hd_os_task_is_counted(pid, pid) && hd_os_now_ns() < deadline_ns)
        hd_os_sleep(100 * HD_MICROSECOND);
    return true;
}
