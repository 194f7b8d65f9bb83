/* Two ranks take turns to keep each other waiting in one function, called from two lines. */
#include "work.h"

#include <mpi.h>

WORK(extra_work)

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 6; step++) {
        if (rank == 0 && step % 2 == 0)
            extra_work(0.15); // 0
        if (rank == 1 && step % 2 == 1)
            extra_work(0.16); // 1
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
