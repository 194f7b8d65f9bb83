#include "inject/threads/pthread/real.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

hd_any_function _Atomic hd_pthread_functions[HD_PTHREAD_FUNCTION_COUNT];

static const char *const names[] = {
#define NAME(name) #name,
    HD_PTHREAD_FUNCTIONS(NAME)
#undef NAME
};

/* Before glibc 2.36, dlsym gives the oldest version of a name. Asking for the new one outright
 * would skip a sanitizer's wrapper, which has no version. */
static void *newest(const char *name, void *found)
{
    if (!strstr(name, "_cond_") || strstr(name, "clock"))
        return found;
    void *recent = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    return recent && found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5") ? recent : found;
}

hd_any_function hd_pthread_find(hd_pthread_id id)
{
    void *found = newest(names[id], dlsym(RTLD_NEXT, names[id]));
    hd_pthread_functions[id] = (hd_any_function)(uintptr_t)found;
    return hd_pthread_functions[id];
}

/* Later, the loader's lock might be held by a thread that waits for the caller. */
__attribute__((constructor)) static void find_all(void)
{
    for (hd_pthread_id id = 0; id < HD_PTHREAD_FUNCTION_COUNT; id++)
        hd_pthread_real(id);
    dlerror();
}
