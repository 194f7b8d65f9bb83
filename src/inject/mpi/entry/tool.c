#include "inject/mpi/entry/tool.h"

#include "inject/mpi/entry/entry.h"
#include "inject/mpi/entry/python.h"
#include "inject/mpi/entry/tail_calls.h"
#include "inject/runtime/process.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

hd_frame hd_mpi_site_frame(uintptr_t site)
{
    hd_frame line = hd_python_site_frame(site);
    if (line)
        return line;
    uintptr_t jump = site == hd_mpi_here.site ? hd_mpi_tail_call(site, hd_mpi_here.entry / 2) : 0;
    return hd_process_frame_at((jump ? jump : site) - 1);
}

void hd_mpi_notice(const char *format, ...)
{
    char text[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (hd_process_is_measured())
        HD_NOTICE(text);
}

void hd_mpi_lock_contended(hd_mpi_lock *lock)
{
    while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        sched_yield();
}
