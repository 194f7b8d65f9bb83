/* Estimates pi by throwing darts at a quarter of a circle, on OpenMP's threads.
 * It has a flaw for heddle to find: the threads share the lock inside rand. -DCURED removes it. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DARTS = 20000000
};

static long throw_darts(int darts)
{
    long hits = 0;
#ifdef CURED
    unsigned seed = (unsigned)omp_get_thread_num();
#endif
    for (int i = 0; i < darts; i++) {
#ifdef CURED
        double x = rand_r(&seed), y = rand_r(&seed);
#else
        double x = rand(), y = rand();
#endif
        hits += x * x + y * y <= (double)RAND_MAX * RAND_MAX;
    }
    return hits;
}

int main(void)
{
    long hits = 0;
#pragma omp parallel reduction(+ : hits)
    hits += throw_darts(DARTS / omp_get_num_threads());
    printf("pi is about %.2f\n", 4.0 * (double)hits / DARTS);
    return 0;
}
