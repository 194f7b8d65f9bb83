/* Ranks that nap between collectives, and reach MPI_Finalize at different times. */
#include "support/work.h"

#include <mpi.h>

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 15; step++) {
        work(0.004 * (rank + 1));
        rest(0.0002);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0) {
        work(0.05);
        rest(0.1);
    }
    return MPI_Finalize();
}
