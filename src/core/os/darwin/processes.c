/* Only the hang watch ends jobs, and that is not available on macOS. No process is found. */
#include "core/os/processes.h"

#define UNUSED __attribute__((unused))

bool hd_os_find_process(UNUSED int pid, UNUSED hd_other_process *process)
{
    return false;
}

void hd_os_each_process(UNUSED void (*visit)(const hd_other_process *process, void *context),
                        UNUSED void *context)
{
}

bool hd_os_process_has_variable(UNUSED int pid, UNUSED const char *name, UNUSED const char *value)
{
    return false;
}

bool hd_os_process_lives(UNUSED const hd_other_process *process)
{
    return false;
}

bool hd_os_signal_other(UNUSED const hd_other_process *process, UNUSED int signal)
{
    return false;
}
