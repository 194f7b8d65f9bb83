#include "lib/platform.h"

#include <elf.h>
#include <pthread.h>
#include <sys/auxv.h>

const char *const hd_platform_debugger[] = {"gdb", "-q", "-p", NULL};
const char *const hd_platform_batch_debugger[] = {
    "gdb", "-nx", "-batch", "-ex", "backtrace full 40", "-p", NULL};

void hd_platform_ranges(const hd_loaded_image *image, heddle_loaded_module *module)
{
    for (uint32_t i = 0; i < image->header_count; i++) {
        Elf64_Phdr segment;
        if (!hd_peek_copy(&segment, image->headers + i * sizeof segment, sizeof segment) ||
            segment.p_type != PT_LOAD)
            continue;
        uintptr_t start = image->bias + segment.p_vaddr, zeros = start + segment.p_filesz;
        if (segment.p_flags & PF_X)
            hd_range_widen(&module->text, start, zeros);
        if (segment.p_flags & PF_W)
            hd_range_widen(&module->data, start, zeros);
        /* Some linkers pad the relocated constants with zeros, so only the last segment counts. */
        if (segment.p_flags & PF_W) {
            module->bss = (heddle_range){0};
            hd_range_widen(&module->bss, zeros, start + segment.p_memsz);
        }
    }
}

/* The kernel puts its random bytes at the top of the first stack, and libc puts a thread's
 * descriptor at the top of any other. */
uintptr_t hd_platform_stack_top(hd_address_range range)
{
    uintptr_t first = getauxval(AT_RANDOM), other = (uintptr_t)pthread_self();
    return hd_address_range_holds(range, first, 1)   ? first
           : hd_address_range_holds(range, other, 1) ? other
                                                     : 0;
}
