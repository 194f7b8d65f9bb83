/* A library with OpenMP's locks and nothing else of a runtime, and a program that calls it. */
#include <stdio.h>

void omp_set_lock(void *lock);
void omp_unset_lock(void *lock);

#ifdef LIBRARY
void omp_set_lock(void *lock)
{
    printf("set %s\n", (char *)lock);
}

void omp_unset_lock(void *lock)
{
    printf("unset %s\n", (char *)lock);
}
#else
int main(void)
{
    char lock[] = "stub";
#ifdef _OPENMP
#pragma omp parallel num_threads(1)
#endif
    omp_set_lock(lock);
    omp_unset_lock(lock);
    return 0;
}
#endif
