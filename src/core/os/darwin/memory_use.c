#include "core/os/memory_use.h"

#include <mach/mach.h>

bool hd_os_read_memory(hd_memory_reading *reading)
{
    mach_task_basic_info_data_t sizes;
    task_events_info_data_t events;
    mach_msg_type_number_t of_sizes = MACH_TASK_BASIC_INFO_COUNT,
                           of_events = TASK_EVENTS_INFO_COUNT;
    if (task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&sizes, &of_sizes) !=
            KERN_SUCCESS ||
        task_info(mach_task_self(), TASK_EVENTS_INFO, (task_info_t)&events, &of_events) !=
            KERN_SUCCESS)
        return false;
    *reading = (hd_memory_reading){.resident_bytes = sizes.resident_size,
                                   .peak_bytes = sizes.resident_size_max,
                                   .data_bytes = sizes.virtual_size,
                                   .faults = (uint32_t)events.faults,
                                   .major_faults = (uint32_t)events.pageins};
    return true;
}

/* macOS counts no faults by thread. */
hd_fault_reading hd_os_read_faults(void)
{
    return (hd_fault_reading){0};
}

uint64_t hd_os_page_bytes(void)
{
    return vm_page_size;
}

uint64_t hd_os_host_memory_bytes(void)
{
    host_basic_info_data_t info;
    mach_msg_type_number_t count = HOST_BASIC_INFO_COUNT;
    host_t host = mach_host_self();
    kern_return_t result = host_info(host, HOST_BASIC_INFO, (host_info_t)&info, &count);
    mach_port_deallocate(mach_task_self(), host);
    return result == KERN_SUCCESS ? info.max_mem : 0;
}
