#include "core/os/memory_use.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/linux/lines.h"
#include "core/os/linux/syscall.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#define KIBIBYTE 1024

static bool add_size(const char *line, const char *label, uint64_t *bytes)
{
    if (!hd_starts_with(line, label))
        return false;
    line += strlen(label);
    line += strspn(line, " \t");
    *bytes += hd_read_number(&line, 10) * KIBIBYTE;
    return true;
}

static bool visit_status(char *line, void *context)
{
    hd_memory_reading *reading = context;
    add_size(line, "VmHWM:", &reading->peak_bytes);
    add_size(line, "VmRSS:", &reading->resident_bytes);
    add_size(line, "VmData:", &reading->data_bytes);
    add_size(line, "VmStk:", &reading->data_bytes);
    return !add_size(line, "VmSwap:", &reading->swapped_bytes);
}

/* The peak that getrusage gives may be that of the parent, which an exec does not reset. */
bool hd_os_read_memory(hd_memory_reading *reading)
{
    struct rusage usage = {0};
    HD_SYSCALL(getrusage, RUSAGE_SELF, &usage);
    *reading = (hd_memory_reading){.faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
                                   .major_faults = (uint64_t)usage.ru_majflt,
                                   .kernel_ns = (uint64_t)usage.ru_stime.tv_sec * HD_SECOND +
                                                (uint64_t)usage.ru_stime.tv_usec * HD_MICROSECOND};
    hd_each_line("", "/proc/self/status", visit_status, reading);
    /* Once the first thread has ended, only the others' files show the memory. */
    if (!reading->resident_bytes)
        hd_each_line("", "/proc/thread-self/status", visit_status, reading);
    return reading->resident_bytes > 0;
}

hd_fault_reading hd_os_read_faults(void)
{
    struct rusage usage = {0};
    HD_SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    return (hd_fault_reading){(uint64_t)(usage.ru_minflt + usage.ru_majflt),
                              (uint64_t)usage.ru_maxrss * KIBIBYTE};
}

uint64_t hd_os_page_bytes(void)
{
    return getauxval(AT_PAGESZ);
}

uint64_t hd_os_host_memory_bytes(void)
{
    struct sysinfo system = {0};
    HD_SYSCALL(sysinfo, &system);
    return (uint64_t)system.totalram * system.mem_unit;
}
