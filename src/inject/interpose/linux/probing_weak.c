#include "inject/interpose/linux/probing.h"

#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/loader.h"

#include <dlfcn.h>

static bool is_weak_and_ours(const hd_elf_reference *reference)
{
    return reference->is_weak && hd_is_own_address((const void *)*reference->word);
}

void hd_clear_weak_references(bool (*is_wanted)(const char *name), void *scope)
{
    hd_reference_search search = {.filter.is_wanted = is_weak_and_ours};
    while (hd_loader_next_reference(&search)) {
        const char *name = search.found.name;
        if (is_wanted(name) && !hd_definition_in(name, RTLD_NEXT) && !hd_definition_in(name, scope))
            hd_loader_rebind(&search.found, 0);
    }
}

__attribute__((constructor)) static void clear_at_start(void)
{
    hd_clear_weak_references(hd_is_borrowed_name, RTLD_NEXT);
}
