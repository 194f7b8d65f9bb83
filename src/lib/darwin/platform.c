#include "lib/platform.h"

#include "core/os/darwin/macho_image.h"

#include <pthread.h>
#include <string.h>

const char *const hd_platform_debugger[] = {"lldb", "-p", NULL};
const char *const hd_platform_batch_debugger[] = {
    "lldb", "--no-lldbinit", "--batch", "-o", "thread backtrace --count 40 all", "-p", NULL};

void hd_platform_ranges(const hd_loaded_image *image, heddle_loaded_module *module)
{
    hd_macho macho = hd_macho_of(image);
    hd_cursor commands = macho.commands;
    for (hd_macho_segment segment; hd_macho_next_segment(&commands, &segment);) {
        /* In the shared cache, other libraries' variables lie between a library's segments. */
        bool holds_variables =
            macho.in_shared_cache ? strcmp(segment.name, "__DATA") == 0 : segment.writable;
        for (hd_macho_section section; hd_macho_next_section(&segment, &section);) {
            if (!section.holds_code && !holds_variables)
                continue;
            heddle_range *range = section.holds_code  ? &module->text
                                  : section.is_zeroed ? &module->bss
                                                      : &module->data;
            hd_range_widen(range, macho.bias + section.range.start, macho.bias + section.range.end);
        }
    }
}

/* For the calling thread this only reads a field. */
uintptr_t hd_platform_stack_top(hd_address_range range)
{
    uintptr_t top = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - sizeof top;
    return hd_address_range_holds(range, top, 1) ? top : 0;
}
