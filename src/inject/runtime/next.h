/* Finds the function that one of heddle's wrappers stands in front of. */
#pragma once

typedef void (*hd_any_function)(void);

/* Looks `name` up in the libraries after heddle's, once for each `cache`. Only the first call
 * enters the loader, so a wrapper that signal handlers call must make it at start-up. */
hd_any_function hd_next_function(hd_any_function _Atomic *cache, const char *name);

/* HD_DEFINE_NEXT(name) defines next_<name>(), which returns the wrapped function with its own type.
 * A wrapper that every system has starts with HD_DEFINE_WRAPPED(name) instead, and is defined and
 * called as HD_WRAPPER(name). */
#ifdef __APPLE__
#include "inject/runtime/darwin/interpose.h"
#else
#define HD_DEFINE_NEXT(name)                                           \
    static __attribute__((unused)) __typeof__(name) *next_##name(void) \
    {                                                                  \
        static hd_any_function _Atomic cache;                          \
        return (__typeof__(name) *)hd_next_function(&cache, #name);    \
    }
#define HD_DEFINE_WRAPPED(name) HD_DEFINE_NEXT(name)
#define HD_WRAPPER(name) name
#endif
