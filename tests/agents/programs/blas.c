/* blas gemm|solve|invert|serial|shared|threads SIZE: who calls OpenBLAS?
 * With gemm, big() has 80% of the work and small() 20%. With threads, two threads call at once.
 * With serial, the pool has no work before each round; with shared, it has half of that work.
 */
#include "blame/programs/work.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dgetrf_(const int *, const int *, double *, const int *, int *, int *);
void dtrti2_(const char *, const char *, const int *, double *, const int *, int *);
int gotoblas_pthread(int threads, void (*job)(void *), void *argument, int stride);

#define CALLER __attribute__((noinline, noipa)) static void
#define SERIAL_SECONDS 0.1

WORK(serial_work)

static int size;
static double *input;

static double *new_matrix(void)
{
    double *matrix = malloc(sizeof(double) * (size_t)size * (size_t)size);
    for (unsigned i = 0; i < (unsigned)(size * size); i++)
        matrix[i] = (i * i * 2654435761U >> 20) + (i % (unsigned)(size + 1) ? 0 : 1e7);
    return matrix;
}

static inline void multiply(double *result, int times)
{
    const double one = 1, zero = 0;
    for (int i = 0; i < times; i++)
        dgemm_("N", "N", &size, &size, &size, &one, input, &size, input, &size, &zero, result,
               &size);
}

CALLER big(double *result)
{
    multiply(result, 4);
}

CALLER small(double *result)
{
    multiply(result, 1);
}

CALLER solve(double *matrix)
{
    int *pivots = malloc(sizeof(int) * (size_t)size), status;
    dgetrf_(&size, &size, matrix, &size, pivots, &status);
    free(pivots);
}

/* The routine without blocks has one thread. */
CALLER invert(double *matrix)
{
    int status;
    multiply(matrix, 1);
    for (double end = wall_seconds() + SERIAL_SECONDS; wall_seconds() < end;) {
        memcpy(matrix, input, sizeof(double) * (size_t)size * (size_t)size);
        dtrti2_("U", "N", &size, matrix, &size, &status);
    }
}

static void *keep_multiplying(void *result)
{
    for (int i = 0; i < 8; i++)
        small(result);
    return NULL;
}

static void work_half(__attribute__((unused)) void *unused)
{
    serial_work(SERIAL_SECONDS / 2);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size = (int)strtol(argv[2], NULL, 10);
    input = new_matrix();
    double *result = new_matrix();
    pthread_t thread;
    if (strcmp(argv[1], "threads") == 0) {
        pthread_create(&thread, NULL, keep_multiplying, new_matrix());
        big(result);
        big(result);
        return pthread_join(thread, NULL);
    }
    for (int i = 0; i < 3; i++) {
        if (strcmp(argv[1], "solve") == 0 || strcmp(argv[1], "invert") == 0) {
            (argv[1][0] == 's' ? solve : invert)(result);
            continue;
        }
        if (strcmp(argv[1], "serial") == 0)
            serial_work(SERIAL_SECONDS);
        if (strcmp(argv[1], "shared") == 0)
            gotoblas_pthread(2, work_half, NULL, 0);
        big(result);
        small(result);
    }
    free(result);
    return 0;
}
