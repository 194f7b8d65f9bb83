#include "inject/mpi/entry/tool.h"

#include "inject/runtime/process.h"

#include <stdarg.h>
#include <stdio.h>

const void *hd_mpi_segment;

bool hd_mpi_is_forked(void)
{
    return hd_process_segment() != hd_mpi_segment;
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
