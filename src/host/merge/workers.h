/* The threads, or the MPI processes, that share a piece of a merge. Members have nothing in common
 * but the bytes that they pass along a binomial tree, so the same code runs on both. */
#pragma once

#include "host/util/buffer.h"

typedef struct hd_workers hd_workers;
struct hd_workers {
    int member, size; /* member 0 leads, and the others help */
    /* Between a member and its parent or child. A receiver that lags holds the sender up. */
    void (*send)(hd_workers *workers, int to, GByteArray *bytes);
    GByteArray *(*receive)(hd_workers *workers, int from);
    void (*dismiss)(hd_workers *workers); /* may be NULL */
};

/* Who can be called. NULL stands for a pool of all zeroes. */
typedef struct {
    int threads;           /* 0 for as many as pay on this machine */
    hd_workers *processes; /* in place of threads; its helpers are in hd_workers_serve */
} hd_worker_pool;

typedef struct {
    const char *name;
    void (*help)(hd_workers *workers);
} hd_task;

/* Sets helpers to a task that is worth at most `most_members`. The caller leads. */
hd_workers *hd_workers_call(const hd_worker_pool *pool, size_t most_members, const hd_task *task);
void hd_workers_dismiss(hd_workers *workers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_workers, hd_workers_dismiss)

/* A helper among processes does the tasks that it is called to, until the leader releases it.
 * `tasks` ends with NULL. */
void hd_workers_serve(hd_workers *workers, const hd_task *const *tasks);
void hd_workers_release(hd_workers *workers);

/* All members make the calls below, in the same order. */

/* The leader's bytes, to be released and not changed. Those of helpers are ignored. */
GByteArray *hd_workers_broadcast(hd_workers *workers, GByteArray *bytes);

/* The leader's bytes gain those of all helpers, in their order. A helper's may not be changed
 * afterwards. */
void hd_workers_gather(hd_workers *workers, GByteArray *bytes);

/* Each member takes over from its children, and then hands over to its parent. */
void hd_workers_reduce(hd_workers *workers, void (*hand_over)(void *context, GByteArray *bytes),
                       void (*take_over)(void *context, hd_buffer *buffer), void *context);

/* For workers.c: as many threads as can be started, up to `members` with the caller. */
hd_workers *hd_workers_of_threads(int members, const hd_task *task);
