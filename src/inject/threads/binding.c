#include "inject/threads/binding.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/memory/arena.h"
#include "core/unwind/module_table.h"
#include "inject/interpose/linux/loader.h"
#include "inject/threads/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define RESERVED_BINDINGS 64

void *hd_library_symbol(const char *path, const char *name)
{
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    dlerror();
    return address;
}

static hd_listed_library copy_needed_by(const char *name, hd_listed_library module)
{
    bool is_heddle = hd_address_range_holds(module.image.extent, (uintptr_t)hd_bind, 1);
    void *address = is_heddle ? NULL : hd_library_symbol(module.path, name);
    return hd_loader_library_holding((uintptr_t)address);
}

/* A global copy comes first, unless the caller was bound to its own before that was loaded. */
static hd_listed_library choose_copy(const char *name, hd_listed_library caller)
{
    hd_listed_library global = hd_loader_library_holding((uintptr_t)dlsym(RTLD_NEXT, name));
    hd_listed_library own = copy_needed_by(name, caller);
    if (own.index >= 0 && (global.index < 0 || global.index > HD_MAX(own.index, caller.index)))
        return own;
    return global;
}

static hd_listed_library any_copy(const char *name)
{
    hd_listed_library module, copy = {.index = -1};
    for (int index = 1; copy.index < 0 && (module = hd_loader_find(index, NULL, NULL)).index >= 0;
         index++)
        copy = copy_needed_by(name, module);
    return copy;
}

/* A library may define only some of the names, as one of stubs for OpenMP's locks does. */
static hd_listed_library find_copy(const hd_runtime *runtime, hd_listed_library caller)
{
    hd_listed_library copy = {.index = -1};
    for (size_t i = 0; copy.index < 0 && runtime->names[i]; i++)
        copy = choose_copy(runtime->names[i], caller);
    for (size_t i = 0; copy.index < 0 && runtime->names[i]; i++)
        copy = any_copy(runtime->names[i]);
    return copy;
}

/* Such a library also hides the functions of a whole copy that is loaded after it. */
static bool hides_copy(const hd_runtime *runtime, void *function, hd_listed_library copy)
{
    hd_listed_library holder = hd_loader_library_holding((uintptr_t)function);
    return holder.index > 0 && holder.index < copy.index &&
           copy_needed_by(runtime->names[0], holder).index != holder.index;
}

static bool has_one_copy(const hd_runtime *runtime)
{
    int copies = 0;
    hd_listed_library module;
    for (int index = 1; (module = hd_loader_find(index, NULL, NULL)).index >= 0; index++) {
        for (const char *const *stem = runtime->stems; *stem; stem++)
            copies += hd_library_is(hd_file_name(module.path), *stem);
    }
    return copies == 1;
}

static _Noreturn void give_up(const hd_runtime *runtime)
{
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
            program_invocation_name, runtime->names[0]);
    _exit(127);
}

/* All at once, since a worker must not wait for the loader: its master may be in a constructor.
 * The library stays open, because the functions must stay valid. */
static void fill(hd_binding *binding, const hd_runtime *runtime, hd_listed_library copy)
{
    void *library = copy.index > 0 ? dlopen(copy.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        give_up(runtime);
    for (size_t i = 0; runtime->names[i]; i++) {
        void *own = dlsym(library, runtime->names[i]),
             *global = dlsym(RTLD_NEXT, runtime->names[i]);
        bool takes_global = !own || (global && global != own && hides_copy(runtime, global, copy));
        binding->functions[i] = (hd_any_function)(uintptr_t)(takes_global ? global : own);
    }
    binding->is_followed = runtime->can_follow(hd_file_name(copy.path), library);
    if (runtime->calls_itself)
        dlclose(library);
    dlerror();
}

/* The program cannot go on without a binding, so some are kept for when memory has run out. */
static hd_binding *new_binding(void)
{
    static hd_binding reserve[RESERVED_BINDINGS];
    static _Atomic uint32_t taken;
    hd_binding *binding = hd_arena_allocate(sizeof *binding);
    if (binding)
        return binding;
    uint32_t index = taken++;
    return index < RESERVED_BINDINGS ? &reserve[index] : NULL;
}

HD_NOINLINE static const hd_binding *add_binding(hd_runtime *runtime, uintptr_t address,
                                                 const hd_binding *enclosing)
{
    int kept_errno = errno;
    uint64_t generation = hd_modules_generation;
    hd_listed_library caller = hd_loader_library_holding(address);
    hd_binding *binding = new_binding();
    if (!binding)
        give_up(runtime);
    if (enclosing && has_one_copy(runtime)) {
        *binding = *enclosing;
    } else {
        fill(binding, runtime, find_copy(runtime, caller));
    }
    binding->start = caller.index >= 0 ? caller.image.extent.start : address;
    binding->end = caller.index >= 0 ? caller.image.extent.end : address + 1;
    binding->generation = generation;
    binding->next = runtime->bindings;
    while (!atomic_compare_exchange_weak(&runtime->bindings, &binding->next, binding))
        continue;
    errno = kept_errno;
    return binding;
}

/* From the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

const hd_binding *hd_bind(hd_runtime *runtime, uintptr_t caller, const hd_binding *enclosing)
{
    if (enclosing && caller >= (uintptr_t)__ehdr_start && caller < (uintptr_t)__etext)
        return enclosing;
    /* Once a module is unloaded, another may take its place. */
    uint64_t generation = hd_modules_generation;
    for (const hd_binding *binding = runtime->bindings;
         binding && binding->generation == generation; binding = binding->next) {
        if (caller >= binding->start && caller < binding->end)
            return binding;
    }
    return add_binding(runtime, caller, enclosing);
}
