/* spinning WAIT FLAW SECONDS [STEPS]: a hand-written pool of two threads.
 * WAIT is how they wait: bare, pause, counted, yield, queue or futex.
 * FLAW is serial, uneven or none. */
#define _GNU_SOURCE
#include "blame/programs/work.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define PAUSE() __asm__ volatile("pause")
#else
#define PAUSE() __asm__ volatile("isb")
#endif

WORK(shared_work)
WORK(serial_work)
WORK(extra_work)

static void (*await)(atomic_int *word, int old);
static const char *flaw;
static double step;
static int steps = 20;
static atomic_int started, finished;

static void await_bare(atomic_int *word, int old)
{
    while (*word == old)
        continue;
}

static void await_pause(atomic_int *word, int old)
{
    while (*word == old)
        PAUSE();
}

static void await_counted(atomic_int *word, int old)
{
    for (unsigned turns = 1; *word == old; turns++) {
        if (turns % 4096 == 0)
            sched_yield();
    }
}

static void await_yield(atomic_int *word, int old)
{
    while (*word == old)
        sched_yield();
}

/* The loop makes calls, so its code alone proves nothing. */
static void await_queue(atomic_int *word, int old)
{
    static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
    for (;; sched_yield()) {
        pthread_mutex_lock(&guard);
        int now = *word;
        pthread_mutex_unlock(&guard);
        if (now != old)
            return;
    }
}

static void await_futex(atomic_int *word, int old)
{
    while (*word == old)
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, old, NULL, NULL, 0);
}

static void announce(atomic_int *word)
{
    ++*word;
    if (await == await_futex)
        syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

__attribute__((noinline)) static void job(int thread)
{
    shared_work(step / 2);
    if (strcmp(flaw, "none") == 0)
        extra_work(step / 2);
    else if (strcmp(flaw, "uneven") == 0 && thread == 0)
        extra_work(step);
    __asm__ volatile("");
}

static void *worker(void *unused)
{
    for (int i = 0; i < steps; i++) {
        await(&started, i);
        job(1);
        announce(&finished);
    }
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*await)(atomic_int *word, int old);
    } waits[] = {{"bare", await_bare},   {"pause", await_pause}, {"counted", await_counted},
                 {"yield", await_yield}, {"queue", await_queue}, {"futex", await_futex}};
    for (size_t i = 0; argc >= 4 && i < sizeof waits / sizeof *waits; i++)
        await = strcmp(argv[1], waits[i].name) == 0 ? waits[i].await : await;
    if (!await)
        return 2;
    flaw = argv[2];
    steps = argc > 4 ? (int)strtol(argv[4], NULL, 10) : steps;
    step = strtod(argv[3], NULL) / steps;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    for (int i = 0; i < steps; i++) {
        if (strcmp(flaw, "serial") == 0)
            serial_work(step);
        announce(&started);
        job(0);
        await(&finished, i);
    }
    return pthread_join(thread, NULL);
}
