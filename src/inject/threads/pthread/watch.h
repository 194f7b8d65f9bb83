/* Lets a check watch every call on a lock. Without a watcher, a wrapper pays one test for this. */
#pragma once

#include "inject/threads/pthread/real.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    HD_MUTEX,
    HD_RWLOCK,
    HD_SPINLOCK,
} hd_lock_type;

typedef enum {
    HD_LOCK_INIT,
    HD_LOCK_DESTROY,
    HD_LOCK_TAKE,
    HD_LOCK_TAKE_TIMED,
    HD_LOCK_TRY,
    HD_LOCK_RELEASE,
    HD_LOCK_WAIT, /* on a condition, which gives the mutex up and takes it again */
} hd_lock_action;

typedef struct {
    const char *function;
    void *lock;
    uintptr_t caller;
    hd_lock_type type;
    hd_lock_action action;
    bool is_shared; /* it asks to read */
    uint32_t path;  /* the watcher's own */
} hd_lock_call;

/* Both run on the calling thread, which may be unmeasured, in a signal handler, or in malloc. */
typedef struct {
    void (*before)(hd_lock_call *call);
    void (*after)(hd_lock_call *call, bool succeeded); /* not if the thread is cancelled */
} hd_lock_watcher;

/* Set it at the start of the process, for good. */
extern const hd_lock_watcher *_Atomic hd_lock_watcher_in_use __attribute__((visibility("hidden")));

#define HD_UNWRAP(...) __VA_ARGS__

/* Defines the exported function `name`; its body follows, and may use `caller`. One of its
 * parameters is `lock`. `traits` are the type, action and sharing of an hd_lock_call. */
#define HD_LOCK_WRAPPER(name, traits, parameters, arguments)                                  \
    static inline int plain_##name(uintptr_t caller, HD_UNWRAP parameters);                   \
    HD_NOINLINE static int watched_##name(HD_UNWRAP parameters, uintptr_t caller)             \
    {                                                                                         \
        const hd_lock_watcher *watcher = hd_lock_watcher_in_use;                              \
        hd_lock_call call = {#name, (void *)lock, caller, HD_UNWRAP traits, 0};               \
        watcher->before(&call);                                                               \
        int error = plain_##name(caller, HD_UNWRAP arguments);                                \
        watcher->after(&call, error == 0 || error == EOWNERDEAD);                             \
        return error;                                                                         \
    }                                                                                         \
    HD_EXPORT int name(HD_UNWRAP parameters)                                                  \
    {                                                                                         \
        uintptr_t caller = (uintptr_t)__builtin_return_address(0);                            \
        if (HD_UNLIKELY(atomic_load_explicit(&hd_lock_watcher_in_use, memory_order_relaxed))) \
            return watched_##name(HD_UNWRAP arguments, caller);                               \
        return plain_##name(caller, HD_UNWRAP arguments);                                     \
    }                                                                                         \
    static inline int plain_##name(__attribute__((unused)) uintptr_t caller, HD_UNWRAP parameters)
