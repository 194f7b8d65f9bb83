/* C++'s new and delete. Where the standard ones would run, they are made here from malloc and free,
 * which tells their blocks apart. Where the program replaces any, all are passed on, since the
 * standard ones are defined to call the replacements. */
#include "core/base/classifier.h"
#include "inject/check/heap/allocation.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/callers.h"
#include "inject/check/heap/entry.h"
#include "inject/check/heap/patterns.h"
#include "inject/threads/registry.h"

#include <dlfcn.h>

typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

#define NAME(name, form) [form] = #name,
static const char *const names[HD_OP_FORMS] = {HD_OPERATORS(NAME)};

static _Atomic enum {
    UNDECIDED,
    MADE_HERE,
    PASSED_ON
} manner;

/* A plug-in's C++ library is not in the global scope. */
static operator_function *next_operator(unsigned form)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    static operator_function *_Atomic next[HD_OP_FORMS];
    if (atomic_load(&next[form]))
        return atomic_load(&next[form]);
    void *found = dlsym(RTLD_NEXT, names[form]);
    for (size_t i = 0; !found && i < HD_COUNT(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        found = library ? dlsym(library, names[form]) : NULL;
    }
    if (!found)
        dlerror();
    next[form] = (operator_function *)(uintptr_t)found;
    return atomic_load(&next[form]);
}

static bool is_in_allocator(uintptr_t function)
{
    return hd_library_around(function, NULL) == hd_library_around((uintptr_t)hd_next.malloc, NULL);
}

static bool is_replaced(unsigned form)
{
    const char *first, *next;
    uintptr_t behind = (uintptr_t)next_operator(form);
    hd_library_around((uintptr_t)dlsym(RTLD_DEFAULT, names[form]), &first);
    hd_library_around(behind, &next);
    return behind && (!hd_library_is(first, "libheddle-heap") ||
                      !(hd_classify_module(next) == HD_CLASS_LIBCXX || is_in_allocator(behind)));
}

HD_NOINLINE static void decide(void)
{
    hd_allocator_is_ready();
    bool passes = hd_allocator_is_sanitizers() || !hd_allocator_is_interposed();
    for (unsigned form = 0; !passes && form < HD_OP_FORMS; form++)
        passes = names[form] && is_replaced(form);
    /* The operators of jemalloc and tcmalloc do not call malloc. */
    if (passes && !hd_next.is_libc)
        hd_heap_is_partial = true;
    manner = passes && next_operator(HD_OP_NEW) ? PASSED_ON : MADE_HERE;
}

static void *try_allocating(size_t size, size_t alignment)
{
    void *memory = NULL;
    if (!alignment)
        return hd_next.malloc(size);
    return hd_next.posix_memalign(&memory, HD_MAX(alignment, sizeof memory), size) ? NULL : memory;
}

/* The real operator calls the new-handler, and throws if that does not help. */
HD_NOINLINE static bool make_room(size_t size, uintptr_t second, uintptr_t third, unsigned form)
{
    operator_function *real = next_operator(form);
    void *proof = real ? real(size, second, third) : NULL;
    if (proof)
        next_operator(HD_OP_DELETE | (form & (HD_OP_ARRAY | HD_OP_ALIGNED)))((uintptr_t)proof,
                                                                             second, 0);
    return proof != NULL;
}

void *heddle_heap_operator(uintptr_t first, uintptr_t second, uintptr_t third, unsigned form)
{
    if (HD_UNLIKELY(manner == UNDECIDED))
        decide();
    operator_function *next = manner == PASSED_ON ? next_operator(form) : NULL;
    if (next)
        return next(first, second, third);

    hd_family family = form & HD_OP_ARRAY ? HD_BY_NEW_ARRAY : HD_BY_NEW;
    bool follows = hd_heap_is_followed();
    if (form & HD_OP_DELETE) {
        if (first && follows)
            hd_block_free((void *)first, family, form & HD_OP_ARRAY ? "delete[]" : "delete",
                          HD_CALLER());
        else
            hd_next.free((void *)first);
        return NULL;
    }
    uint32_t site = follows ? hd_caller_site(HD_CALLER()) : 0;
    size_t size = follows ? hd_guarded_size(first) : HD_MAX(first, 1);
    void *memory;
    while (!(memory = try_allocating(size, form & HD_OP_ALIGNED ? second : 0)) &&
           make_room(size, second, third, form)) {
    }
    return follows ? hd_block_begin(memory, first, 0, family, site) : memory;
}
