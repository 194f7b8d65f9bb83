/* A pool of two threads whose waits nothing gives away, and a program that loads it 12 to 1.
 * -DLIBRARY builds the pool. With -DPLAIN as well, it waits at a barrier of POSIX. */
#include "blame/programs/work.h"

#include <pthread.h>
#include <stdatomic.h>

void pool_run(void (*job)(int thread));

#ifdef LIBRARY

static void (*current)(int thread);
static pthread_barrier_t barrier;

static void meet(void)
{
#ifdef PLAIN
    pthread_barrier_wait(&barrier);
#else
    static atomic_int arrived;
    for (arrived++; arrived < 2;)
        wall_seconds();
#endif
}

static void *serve(void *unused)
{
    current(1);
    meet();
    return unused;
}

void pool_run(void (*job)(int thread))
{
    pthread_t thread;
    current = job;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, serve, NULL);
    job(0);
    meet();
    pthread_join(thread, NULL);
}

#else

WORK(uneven_work)

static void job(int thread)
{
    uneven_work(thread ? 0.02 : 0.24);
}

int main(void)
{
    pool_run(job);
    return 0;
}

#endif
