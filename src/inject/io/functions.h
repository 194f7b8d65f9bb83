/* The functions of libc that are wrapped, and how a wrapper finds the one that it stands in front
 * of.
 *
 * A program may have a `send` or a `read` of its own. So each name is exported with libc's version,
 * and not as the default one: only a reference that the linker has bound to libc finds it. */
#pragma once

#include "core/base/attributes.h"
#include "inject/runtime/next.h"

#include <stdatomic.h>

/* The linker gathers these in one section. */
typedef struct {
    const char *text, *version;
    int first;   /* the minor number of the first glibc that has it */
    int retired; /* that of the first that keeps it only for old programs, or 0 */
    hd_any_function _Atomic next;
} hd_io_function;

hd_any_function hd_io_find_next(hd_io_function *function);

static inline hd_any_function hd_io_next(hd_io_function *function)
{
    hd_any_function next = atomic_load_explicit(&function->next, memory_order_relaxed);
    return HD_LIKELY(next) ? next : hd_io_find_next(function);
}

/* A port's names have at least its first version. build.cmake lists these for the linker. */
#ifdef __aarch64__
#define HD_GLIBC_EARLY(version) "GLIBC_2.17"
#else
#define HD_GLIBC_EARLY(version) "GLIBC_" version
#endif
#define HD_GLIBC_2 HD_GLIBC_EARLY("2.2.5")
#define HD_GLIBC_3 HD_GLIBC_EARLY("2.3")
#define HD_GLIBC_4 HD_GLIBC_EARLY("2.4")
#define HD_GLIBC_6 HD_GLIBC_EARLY("2.6")
#define HD_GLIBC_7 HD_GLIBC_EARLY("2.7")
#define HD_GLIBC_9 HD_GLIBC_EARLY("2.9")
#define HD_GLIBC_10 HD_GLIBC_EARLY("2.10")
#define HD_GLIBC_11 HD_GLIBC_EARLY("2.11")
#define HD_GLIBC_14 HD_GLIBC_EARLY("2.14")
#define HD_GLIBC_15 HD_GLIBC_EARLY("2.15")
#define HD_GLIBC_26 "GLIBC_2.26"
#define HD_GLIBC_27 "GLIBC_2.27"
#define HD_GLIBC_28 "GLIBC_2.28"
#define HD_GLIBC_33 "GLIBC_2.33"
#define HD_GLIBC_34 "GLIBC_2.34"

/* Starts the definition of a wrapper, in which HD_IO_NEXT(name, since) is the wrapped function. */
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` has its own.
#define HD_IO_WRAPPER(type, name, since, until, parameters)                                \
    static hd_io_function function_##name##_##since                                        \
        __attribute__((used, section("hd_io_functions"), aligned(32))) = {                 \
            .text = #name, .version = HD_GLIBC_##since, .first = since, .retired = until}; \
    HD_EXPORT type hd_io_wrap_##name##_##since parameters;                                 \
    __asm__(".symver hd_io_wrap_" #name "_" #since ", " #name "@" HD_GLIBC_##since);       \
    type hd_io_wrap_##name##_##since parameters
// NOLINTEND(bugprone-macro-parentheses)
#define HD_IO_NEXT(name, since) \
    ((__typeof__(hd_io_wrap_##name##_##since) *)hd_io_next(&function_##name##_##since))
