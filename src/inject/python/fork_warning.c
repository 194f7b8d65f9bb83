/* Signal-safe. */
#include "inject/python/fork_warning.h"

#include "inject/python/interpreter.h"
#include "inject/runtime/process.h"

#include <string.h>

#define FIRST_TO_WARN 12

bool hd_python_would_miscount(uintptr_t caller, const char *path)
{
    if (!hd_python_owns_code(caller) || hd_own_python->at.minor < FIRST_TO_WARN ||
        !hd_process_owns_segment() || !hd_python_runs_script() ||
        strcmp(path, "/proc/self/stat") != 0)
        return false;
    uint32_t living = 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++)
        living += hd_thread_at(number) && hd_thread_at(number)->phase != HD_THREAD_FREE;
    return living == 1;
}
