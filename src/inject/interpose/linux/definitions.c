#include "inject/interpose/linux/definitions.h"

#include "inject/interpose/linux/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* From the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

bool hd_is_own_address(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)_end;
}

void *hd_definition_in(const char *name, void *scope)
{
    void *address = dlsym(scope, name);
    /* The program's next dlerror() must not report our failure. */
    if (!address)
        dlerror();
    return hd_is_own_address(address) ? NULL : address;
}

static void *open_loaded(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        dlerror();
    return handle;
}

static void *open_holder(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? open_loaded(info.dli_fname) : NULL;
}

/* Under the loader's lock, since another thread may unload the library at any other time. */
static bool copy_path(const hd_listed_library *library, void *path)
{
    snprintf(path, PATH_MAX, "%s", library->path);
    return true;
}

/* Takes over `handle`, and keeps it in `*scope` on success. */
static void *lookup_under(void *handle, const char *name, void **scope)
{
    void *address = handle ? hd_definition_in(name, handle) : NULL;
    if (address)
        *scope = handle;
    else if (handle)
        dlclose(handle);
    return address;
}

/* Libraries that were opened with RTLD_LOCAL, as Python's modules are, hide from RTLD_NEXT. */
static void *lookup_local(const char *name, uintptr_t caller, void **scope)
{
    void *address = lookup_under(open_holder((const void *)caller), name, scope);
    char path[PATH_MAX];
    for (int index = 1; !address && hd_loader_find(index, copy_path, path).index >= 0; index++)
        address = lookup_under(open_loaded(path), name, scope);
    return address;
}

void *hd_definition_for(const char *name, uintptr_t caller, void **scope)
{
    void *found_in = RTLD_NEXT;
    void *address = hd_definition_in(name, RTLD_NEXT);
    if (!address)
        address = lookup_local(name, caller, &found_in);
    if (address)
        open_holder(address);
    if (scope)
        *scope = found_in;
    else if (found_in != RTLD_NEXT)
        dlclose(found_in);
    return address;
}

/* The libraries of the start are all in the global scope, and opening one might run its
 * constructors ahead of their turn. The count is 0 until heddle's own constructor has run. */
static int modules_at_start;

static bool count_module(const hd_listed_library *library, __attribute__((unused)) void *context)
{
    modules_at_start = library->index + 1;
    return false;
}

__attribute__((constructor)) static void count_modules(void)
{
    hd_loader_find(0, count_module, NULL);
}

static bool is_in(const void *address, const char *path)
{
    Dl_info info;
    return dladdr(address, &info) && strcmp(info.dli_fname, path) == 0;
}

/* The caller also sees all that the library needs for which it was loaded. The loader does not tell
 * which that is, only that it comes no later in the list. */
bool hd_is_defined_locally_for(const char *name, const void *caller)
{
    bool is_defined = false;
    char path[PATH_MAX];
    for (int index = modules_at_start;
         index > 0 && hd_loader_find(index, copy_path, path).index >= 0; index++) {
        bool is_caller = is_in(caller, path);
        void *scope, *address = lookup_under(open_loaded(path), name, &scope);
        is_defined |= address && (is_caller || !is_in(address, path));
        if (address)
            dlclose(scope);
        if (is_caller)
            return is_defined;
    }
    return false;
}
