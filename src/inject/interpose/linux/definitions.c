#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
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

typedef struct {
    int to_skip;
    char path[PATH_MAX];
} module_search;

static int copy_module_path(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    module_search *search = data;
    if (search->to_skip--)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", module->dlpi_name);
    return 1;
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
    /* Module 0 is the program. dlopen must not run inside dl_iterate_phdr, which holds a lock. */
    for (int index = 1; !address; index++) {
        module_search search = {.to_skip = index};
        if (!dl_iterate_phdr(copy_module_path, &search))
            break;
        address = lookup_under(open_loaded(search.path), name, scope);
    }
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

/* 0 until then. All of these are in the global scope, and opening one might run its constructors
 * ahead of their turn. */
static int modules_at_start;

__attribute__((constructor)) static void count_modules(void)
{
    module_search search = {.to_skip = -1};
    dl_iterate_phdr(copy_module_path, &search);
    modules_at_start = -1 - search.to_skip;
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
    for (int index = modules_at_start; index > 0; index++) {
        module_search search = {.to_skip = index};
        if (!dl_iterate_phdr(copy_module_path, &search))
            break;
        bool is_caller = is_in(caller, search.path);
        void *scope, *address = lookup_under(open_loaded(search.path), name, &scope);
        is_defined |= address && (is_caller || !is_in(address, search.path));
        if (address)
            dlclose(scope);
        if (is_caller)
            return is_defined;
    }
    return false;
}
