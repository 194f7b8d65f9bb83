#include "inject/interpose/linux/probing.h"

#include "core/base/string_builder.h"
#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <stdatomic.h>

extern const char hd_dlsym_version[];

typedef void *dlsym_function(void *, const char *);

static const hd_dlsym_answerer *_Atomic answerers;

/* Sanitizers call dlsym before their own strncmp works, so nothing here may use libc's strings. */
bool hd_is_mpi_name(const char *name)
{
    return hd_starts_with(name, "MPI_") || hd_starts_with(name, "PMPI_") ||
           hd_starts_with(name, "mpi_") || hd_starts_with(name, "pmpi_");
}

bool hd_is_borrowed_name(const char *name)
{
    return hd_is_mpi_name(name) || hd_starts_with(name, "GOMP_") || hd_starts_with(name, "omp_") ||
           hd_starts_with(name, "_ZN3tbb") || hd_starts_with(name, "cupti") ||
           hd_starts_with(name, "exec_blas");
}

void hd_dlsym_add_answerer(hd_dlsym_answerer *answerer)
{
    if (answerer->is_added)
        return;
    answerer->is_added = true;
    answerer->next = answerers;
    while (!atomic_compare_exchange_weak(&answerers, &answerer->next, answerer))
        continue;
}

static dlsym_function *next_dlsym(void)
{
    static dlsym_function *_Atomic next;
    if (!next) {
        dlsym_function *libc =
            (dlsym_function *)(uintptr_t)dlvsym(RTLD_NEXT, "dlsym", hd_dlsym_version);
        next = (dlsym_function *)(uintptr_t)libc(RTLD_NEXT, "dlsym");
    }
    return next;
}

static bool finds_only_ours(void *handle, const char *name, const void *caller)
{
    /* Only the program itself comes before heddle. */
    if (handle == RTLD_NEXT)
        handle = RTLD_DEFAULT;
    return hd_is_own_address(next_dlsym()(handle, name)) && !hd_definition_in(name, RTLD_NEXT) &&
           !(handle == RTLD_DEFAULT && hd_is_defined_locally_for(name, caller));
}

hd_dlsym_verdict hd_before_dlsym(void *handle, const char *name, const void *caller)
{
    dlsym_function *next = next_dlsym();
    if (hd_is_own_address(caller))
        return (hd_dlsym_verdict){.jump = (void *)(uintptr_t)next};
    /* Asked from here, this fails as it would have without heddle, and leaves an error for
     * dlerror(). */
    if (hd_is_borrowed_name(name) && finds_only_ours(handle, name, caller))
        return (hd_dlsym_verdict){.answer = next(RTLD_NEXT, name)};
    const hd_dlsym_question question = {handle, name, caller, next};
    for (const hd_dlsym_answerer *each = answerers; each; each = each->next) {
        void *answer = each->answer(&question);
        if (answer)
            return (hd_dlsym_verdict){.answer = answer};
    }
    return (hd_dlsym_verdict){.jump = (void *)(uintptr_t)next};
}
