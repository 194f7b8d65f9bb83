#include "host/merge/workers.h"

#include <string.h>

/* Beyond this the leader's writing sets the pace. */
#define MOST_THREADS_UNASKED 8

static int parent_of(const hd_workers *workers)
{
    return workers->member & (workers->member - 1);
}

/* The children are 1, 2, 4... after the member, and each heads the members up to the next. */
static bool has_child_at(const hd_workers *workers, int distance)
{
    return !(workers->member & distance) && distance < workers->size - workers->member;
}

GByteArray *hd_workers_broadcast(hd_workers *workers, GByteArray *bytes)
{
    bytes =
        workers->member ? workers->receive(workers, parent_of(workers)) : g_byte_array_ref(bytes);
    int distance = 1;
    while (has_child_at(workers, distance))
        distance *= 2;
    while (distance /= 2)
        workers->send(workers, workers->member + distance, bytes);
    return bytes;
}

void hd_workers_gather(hd_workers *workers, GByteArray *bytes)
{
    for (int distance = 1; has_child_at(workers, distance); distance *= 2) {
        g_autoptr(GByteArray) more = workers->receive(workers, workers->member + distance);
        g_byte_array_append(bytes, more->data, more->len);
    }
    if (workers->member)
        workers->send(workers, parent_of(workers), bytes);
}

void hd_workers_reduce(hd_workers *workers, void (*hand_over)(void *context, GByteArray *bytes),
                       void (*take_over)(void *context, hd_buffer *buffer), void *context)
{
    for (int distance = 1; has_child_at(workers, distance); distance *= 2) {
        g_autoptr(GByteArray) bytes = workers->receive(workers, workers->member + distance);
        hd_buffer buffer = hd_buffer_open(bytes);
        take_over(context, &buffer);
    }
    if (workers->member) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        hand_over(context, bytes);
        workers->send(workers, parent_of(workers), bytes);
    }
}

static void announce(hd_workers *workers, const char *task)
{
    g_autoptr(GByteArray) name = g_byte_array_new();
    hd_buffer_put_text(name, task);
    g_byte_array_unref(hd_workers_broadcast(workers, name));
}

hd_workers *hd_workers_call(const hd_worker_pool *pool, size_t most_members, const hd_task *task)
{
    if (pool && pool->processes) {
        announce(pool->processes, task->name);
        return pool->processes;
    }
    size_t threads = pool && pool->threads ? (size_t)pool->threads
                                           : MIN(g_get_num_processors(), MOST_THREADS_UNASKED);
    return hd_workers_of_threads((int)CLAMP(most_members, 1, threads), task);
}

void hd_workers_dismiss(hd_workers *workers)
{
    if (workers->dismiss)
        workers->dismiss(workers);
}

void hd_workers_serve(hd_workers *workers, const hd_task *const *tasks)
{
    for (;;) {
        g_autoptr(GByteArray) name = hd_workers_broadcast(workers, NULL);
        const hd_task *const *task = tasks;
        while (*task && strcmp((*task)->name, (const char *)name->data) != 0)
            task++;
        if (!*task)
            return;
        (*task)->help(workers);
    }
}

void hd_workers_release(hd_workers *workers)
{
    announce(workers, "");
}
