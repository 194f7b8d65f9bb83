/* Threads that wait for each other in every way of POSIX. The argument names the case. */
#define _GNU_SOURCE
#include "spin.h"

#include <assert.h>
#include <errno.h>
#include <heddle/heddle.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *wanted;
static pthread_barrier_t barrier;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static sem_t semaphore;
static int done;

static int is(const char *name)
{
    return strcmp(wanted, name) == 0;
}

FRAME static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    return thread;
}

FRAME static void *grandchild(void *unused)
{
    leaf(0.15);
    return unused;
}

FRAME static void *child(void *unused)
{
    pthread_join(start(grandchild), NULL);
    return unused;
}

FRAME static void *waiter(void *unused)
{
    if (is("condition")) {
        pthread_mutex_lock(&mutex);
        while (!done)
            pthread_cond_wait(&condition, &mutex);
        pthread_mutex_unlock(&mutex);
    } else if (is("semaphore")) {
        sem_wait(&semaphore);
    } else {
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

FRAME static void *lone_worker(void *unused)
{
    serial(0.5);
    return unused;
}

FRAME static void *bystander(void *unused)
{
    nap(100);
    return unused;
}

static void keep_waiting(void)
{
    if (is("bystander"))
        start(bystander);
    pthread_t thread = start(waiter);
    (is("sleep") ? serial_sleep : serial)(0.5);
    pthread_mutex_lock(&mutex);
    done = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    sem_post(&semaphore);
    if (!is("condition") && !is("semaphore"))
        pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

FRAME static void locked(void (*work)(double), double seconds, int writes)
{
    if (is("spinlock"))
        pthread_spin_lock(&spinlock);
    else if (is("rwlock"))
        (writes ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&rwlock);
    else
        pthread_mutex_lock(&mutex);
    if (writes)
        pthread_barrier_wait(&barrier);
    work(seconds);
    if (is("spinlock"))
        pthread_spin_unlock(&spinlock);
    else if (is("rwlock"))
        pthread_rwlock_unlock(&rwlock);
    else
        pthread_mutex_unlock(&mutex);
}

FRAME static void *victim(void *unused)
{
    pthread_barrier_wait(&barrier);
    locked(brief, 0.001, 0);
    return unused;
}

FRAME static void *cancelled(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push((void (*)(void *))(void (*)(void))pthread_mutex_unlock, &mutex);
    while (!done)
        pthread_cond_wait(&condition, &mutex);
    pthread_cleanup_pop(0);
    return unused;
}

static void *die_holding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

/* What must be the same as without heddle. */
static void check_manners(void)
{
    void *result;
    pthread_t thread = start(cancelled);
    nap(0.02);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED && pthread_mutex_trylock(&mutex) == 0);

    pthread_mutex_t lock;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&lock, &kind);
    assert(pthread_mutex_lock(&lock) == 0);
    assert(pthread_mutex_lock(&lock) == EDEADLK);

    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &kind);
    pthread_create(&thread, NULL, die_holding, &lock);
    pthread_join(thread, NULL);
    assert(pthread_mutex_lock(&lock) == EOWNERDEAD);
    pthread_mutex_unlock(&lock);
    assert(pthread_mutex_lock(&lock) == ENOTRECOVERABLE);
    assert(pthread_mutex_lock(&lock) == ENOTRECOVERABLE);

    struct timespec past = {0}, wrong = {0, -1};
    assert(pthread_rwlock_timedrdlock(&rwlock, &wrong) == EINVAL);
    assert(sem_timedwait(&semaphore, &past) == -1 && errno == ETIMEDOUT);
    assert(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
}

FRAME static void *forker(void *unused)
{
    if (fork() == 0) {
        child(NULL);
        _exit(0);
    }
    int status;
    wait(&status);
    assert(status == 0);
    return unused;
}

int main(__attribute__((unused)) int count, char **arguments)
{
    wanted = arguments[1];
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_spin_init(&spinlock, 0);
    sem_init(&semaphore, 0, 0);
    if (is("family")) {
        heddle_region_begin("phase");
        pthread_join(start(child), NULL);
    } else if (is("fork")) {
        pthread_join(start(forker), NULL);
    } else if (is("join")) {
        pthread_join(start(lone_worker), NULL);
    } else if (is("supervisor")) {
        pthread_t first = start(lone_worker), second = start(lone_worker);
        pthread_join(first, NULL);
        pthread_join(second, NULL);
    } else if (is("alone")) {
        struct timespec soon;
        clock_gettime(CLOCK_REALTIME, &soon);
        soon.tv_sec += (soon.tv_nsec + 600000000) / 1000000000;
        soon.tv_nsec = (soon.tv_nsec + 600000000) % 1000000000;
        sem_timedwait(&semaphore, &soon);
    } else if (is("mutex") || is("rwlock") || is("spinlock")) {
        pthread_t thread = start(victim);
        locked(hold_long, 0.4, 1);
        pthread_join(thread, NULL);
    } else if (is("manners")) {
        check_manners();
    } else {
        keep_waiting();
    }
    return 0;
}
