/* Each rank multiplies matrices with OpenBLAS, and the ranks meet after each step. Most of a step
 * is work of a fixed length, since cores that differ in speed would make the products uneven. */
#include "support/work.h"

#include <mpi.h>
#include <stdlib.h>

#define SIZE 160

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

static double factor[SIZE * SIZE], product[SIZE * SIZE];

int main(int count, char **arguments)
{
    const int size = SIZE;
    const double one = 1, zero = 0;
    MPI_Init(&count, &arguments);
    for (double *cell = factor; cell < factor + sizeof factor / sizeof *factor; cell++)
        *cell = 1;
    for (long step = strtol(arguments[1], NULL, 10); step > 0; step--) {
        for (int i = 0; i < 4; i++)
            dgemm_("N", "N", &size, &size, &size, &one, factor, &size, factor, &size, &zero,
                   product, &size);
        work(0.003);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
