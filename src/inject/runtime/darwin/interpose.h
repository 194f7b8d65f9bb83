/* A name is bound to one library here, so a wrapper cannot just take it. dyld reads pairs of a
 * replacement and its original, and rebinds every image but this one. Include runtime/next.h. */
#pragma once

#define HD_WRAPPER(name) hd_wrapper_of_##name

#define HD_DEFINE_NEXT(name)                                           \
    static __attribute__((unused)) __typeof__(name) *next_##name(void) \
    {                                                                  \
        return name;                                                   \
    }

#define HD_DEFINE_WRAPPED(name)                                               \
    __attribute__((visibility("default"))) __typeof__(name) HD_WRAPPER(name); \
    __attribute__((used, section("__DATA,__interpose"))) static struct {      \
        __typeof__(name) *replacement, *original;                             \
    } pair_of_##name = {HD_WRAPPER(name), name};                              \
    HD_DEFINE_NEXT(name)
