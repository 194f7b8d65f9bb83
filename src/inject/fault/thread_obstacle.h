/* How the hang watch learns of waits that only the agents see. Signal-safe. */
#pragma once

#include "core/format/clues.h"
#include "inject/runtime/thread.h"

/* What a thread waits for among the threads of its process, with no time limit. */
typedef struct {
    hd_obstacle obstacle; /* a kind of lock, the team, or none */
    uint32_t holder;      /* the number of the one thread that holds the lock */
    uint32_t serial;      /* changes when the thread begins another wait */
} hd_thread_obstacle;

/* The agents set this, since only they know the locks at which a thread spins. */
extern hd_thread_obstacle (*hd_find_thread_obstacle)(hd_thread *thread, bool is_asleep);
