#include "inject/io/functions.h"

#include "core/base/string_builder.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker makes these.
extern hd_io_function __start_hd_io_functions[] __attribute__((visibility("hidden")));
extern hd_io_function __stop_hd_io_functions[] __attribute__((visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier)

_Static_assert(sizeof(hd_io_function) == 32, "the section is an array");

/* Asking without a version finds the wrappers of other tools too, such as Darshan's. Only asking
 * with one finds what glibc keeps for old programs. */
hd_any_function hd_io_find_next(hd_io_function *function)
{
    int kept_errno = errno;
    void *next = dlsym(RTLD_NEXT, function->text);
    if (!next)
        next = dlvsym(RTLD_NEXT, function->text, function->version);
    errno = kept_errno;
    hd_any_function found = (hd_any_function)(uintptr_t)next;
    function->next = found;
    return found;
}

/* Signal handlers call the wrappers, and must not enter the loader, which would also clear the
 * program's dlerror(). A look-up that fails is slow and allocates, so none is made here. */
__attribute__((constructor)) static void find_wrapped_functions(void)
{
    const char *version = gnu_get_libc_version() + sizeof "2." - 1;
    int minor = (int)hd_read_number(&version, 10);
    for (hd_io_function *each = __start_hd_io_functions; each < __stop_hd_io_functions; each++) {
        if (each->first <= minor && (!each->retired || minor < each->retired))
            hd_io_next(each);
    }
}
