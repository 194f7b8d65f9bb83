/* hidden_locks LOCK COUNT [own]: two threads take a lock that no wrapper sees, COUNT times each.
 * LOCK is rand, stdio, malloc, futex, spin or pthread_spin. With "own" they share nothing. */
#define _GNU_SOURCE
#include "blame/programs/work.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOLD_SECONDS 0.002

WORK(locked_work)

typedef struct {
    _Alignas(128) atomic_int word;
    pthread_spinlock_t spin_lock;
    FILE *stream;
} guarded;

static void (*task)(guarded *data);
static guarded all[2];
static long count;
static int is_own;

static void draw_numbers(guarded *data)
{
    unsigned seed = 1;
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += is_own ? rand_r(&seed) : rand(); // NOLINT(cert-msc30-c,cert-msc50-cpp)
    data->word = (int)sum;
}

static void log_values(guarded *data)
{
    for (long i = 0; i < count; i++)
        fputs(i % 3 ? "kept\n" : "dropped\n", data->stream);
}

/* These blocks are too large for a thread's own cache. */
static void churn_blocks(__attribute__((unused)) guarded *data)
{
    for (long i = 0; i < count; i++) {
        void *volatile block = malloc(2000 + 16 * (size_t)(i % 64));
        free(block);
    }
}

static void update_under_futex(guarded *data)
{
    for (long i = 0; i < count; i++) {
        if (!atomic_compare_exchange_strong(&data->word, &(int){0}, 1)) {
            while (atomic_exchange(&data->word, 2))
                syscall(SYS_futex, &data->word, FUTEX_WAIT_PRIVATE, 2, NULL, NULL, 0);
        }
        locked_work(HOLD_SECONDS);
        if (atomic_exchange(&data->word, 0) == 2)
            syscall(SYS_futex, &data->word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    }
}

static void update_under_spin(guarded *data)
{
    for (long i = 0; i < count; i++) {
        while (atomic_exchange(&data->word, 1)) {
            while (data->word)
                continue;
        }
        locked_work(HOLD_SECONDS);
        atomic_store_explicit(&data->word, 0, memory_order_release);
    }
}

static void update_under_pthread_spin(guarded *data)
{
    for (long i = 0; i < count; i++) {
        pthread_spin_lock(&data->spin_lock);
        locked_work(HOLD_SECONDS);
        pthread_spin_unlock(&data->spin_lock);
    }
}

static void *worker(void *data)
{
    task(data);
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*task)(guarded *data);
    } locks[] = {{"rand", draw_numbers},      {"stdio", log_values},
                 {"malloc", churn_blocks},    {"futex", update_under_futex},
                 {"spin", update_under_spin}, {"pthread_spin", update_under_pthread_spin}};
    for (size_t i = 0; argc >= 3 && i < sizeof locks / sizeof *locks; i++)
        task = strcmp(argv[1], locks[i].name) == 0 ? locks[i].task : task;
    if (!task)
        return 2;
    count = strtol(argv[2], NULL, 10);
    is_own = argc > 3;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        pthread_spin_init(&all[i].spin_lock, PTHREAD_PROCESS_PRIVATE);
        all[i].stream = fopen("/dev/null", "w");
    }
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, &all[is_own ? i : 0]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
