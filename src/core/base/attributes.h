/* Compiler attributes and small macros for code on both sides. */
#pragma once

#define HD_EXPORT __attribute__((visibility("default")))
#define HD_NOINLINE __attribute__((noinline))
#define HD_ALWAYS_INLINE inline __attribute__((always_inline))
#define HD_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HD_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define HD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HD_MAX(a, b) ((a) > (b) ? (a) : (b))

#define HD_MICROSECOND 1000ULL
#define HD_MILLISECOND 1000000ULL
#define HD_SECOND 1000000000ULL
