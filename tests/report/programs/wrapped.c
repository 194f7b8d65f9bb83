/* Rank 0 waits for rank 1 in two phases, through one wrapper. */
#include <mpi.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define DELAY_US 150000

static volatile int rank, phase;

static KEPT void meet(void)
{
    if (rank == 1)
        usleep(DELAY_US);
    MPI_Barrier(MPI_COMM_WORLD);
    phase = 0;
}

static KEPT void first_phase(void)
{
    meet();
    phase = 1;
}

static KEPT void second_phase(void)
{
    meet();
    phase = 2;
}

int main(int argc, char **argv)
{
    int own;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    rank = own;
    first_phase();
    second_phase();
    MPI_Finalize();
    return 0;
}
