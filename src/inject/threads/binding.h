/* Finds the copy of a runtime that a caller would reach without heddle. A process may hold several,
 * each seen only by the libraries that were opened with it, as Python's modules are.
 * It works in processes that are not measured. A module's first call enters the loader. */
#pragma once

#include "inject/runtime/next.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HD_BOUND_FUNCTIONS_MAX 64

typedef struct hd_binding {
    uintptr_t start, end; /* of the calling module */
    uint64_t generation;
    const struct hd_binding *next;
    bool is_followed; /* otherwise the wrappers only pass calls on */
    hd_any_function functions[HD_BOUND_FUNCTIONS_MAX];
} hd_binding;

typedef struct {
    const char *const *names; /* of the wrapped functions; a whole copy has the first. Then NULL */
    const char *const *stems; /* of the libraries that may define them. Then NULL */
    bool (*can_follow)(const char *file_name, void *library);
    bool calls_itself; /* so it cannot go before its caller does, and need not be kept open */
    const hd_binding *_Atomic bindings;
} hd_runtime;

/* `enclosing` is the binding of the region or task that the thread runs, or NULL. It stands in for
 * a caller that a tail call has hidden. Ends the process if no copy is loaded, as the loader would.
 */
const hd_binding *hd_bind(hd_runtime *runtime, uintptr_t caller, const hd_binding *enclosing);

/* The definition of `name` in the library at `path` or those that it needs, or NULL. */
void *hd_library_symbol(const char *path, const char *name);
