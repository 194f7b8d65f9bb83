/* Has three quarters of its page faults in large(), and one in small(), which takes longer. The
 * argument is the number of threads that do so, one after another; with 0 the first does. */
#include "support/work.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUNDS 400

static int rounds = ROUNDS;

__attribute__((always_inline)) static inline void touch(size_t pages)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

KEPT static void large(void)
{
    touch(375);
}

KEPT static void small(void)
{
    touch(125);
    work(0.001);
}

static void *run(void *unused)
{
    for (int round = 0; round < rounds; round++) {
        large();
        small();
    }
    return unused;
}

int main(int count, char **words)
{
    int threads = count > 1 ? (int)strtol(words[1], NULL, 10) : 0;
    rounds = threads ? ROUNDS / threads : ROUNDS;
    for (int i = 0; i < threads; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run, NULL) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
    }
    if (!threads)
        run(NULL);
}
