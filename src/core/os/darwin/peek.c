#include "core/os/peek.h"

#include <mach/mach.h>

bool hd_peek_copy(void *copy, uintptr_t address, size_t size)
{
    vm_size_t copied = 0;
    return vm_read_overwrite(mach_task_self(), address, size, (vm_address_t)copy, &copied) ==
               KERN_SUCCESS &&
           copied == size;
}

bool hd_peek_copy_is_atomic(void)
{
    return true;
}

bool hd_peek_readable(uintptr_t address)
{
    char byte;
    return hd_peek_copy(&byte, address, 1);
}

bool hd_peek_equals(uintptr_t address, uint32_t value)
{
    uint32_t found;
    return hd_peek_copy(&found, address, sizeof found) && found == value;
}

void hd_peek_set_alone(__attribute__((unused)) bool is_alone)
{
}
