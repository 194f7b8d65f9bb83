#include "inject/interpose/linux/probing.h"

#include "core/base/attributes.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/loader.h"
#include "inject/interpose/linux/scopes.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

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

/* For constructors, while which the loader unloads nothing. */
static void clear_in_new_libraries(void)
{
    static _Atomic uint64_t loads_seen;
    uint64_t loads = hd_loader_loads(), fresh = loads - atomic_exchange(&loads_seen, loads);
    if (!fresh)
        return;
    int kept_errno = errno, count = hd_loader_count();
    hd_reference_search search = {.filter.is_wanted = is_weak_and_ours,
                                  .library = fresh < (uint64_t)count ? count - (int)fresh : 0};
    while (hd_loader_next_reference(&search)) {
        const char *name = search.found.name;
        if (hd_is_borrowed_name(name) && !hd_definition_in(name, RTLD_NEXT) &&
            !hd_local_scope_defines(search.library, name))
            hd_loader_rebind(&search.found, 0);
    }
    errno = kept_errno;
}

/* This is gprof's hook, which the toolchain makes each library call before its constructors. By
 * then the loader has bound the references of all the libraries that it opens together. */
HD_EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    clear_in_new_libraries();
}

/* A program that is built for gprof has that hook itself. */
__attribute__((constructor)) static void clear_at_start(void)
{
    clear_in_new_libraries();
}
