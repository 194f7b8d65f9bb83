/* Two ranks compute and swap a message. Then they finish, or end as the argument says. */
#include <mpi.h>
#include <string.h>
#include <time.h>

static int *volatile nowhere;

static __attribute__((noinline)) void compute(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, other;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    compute();
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 0, &other, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    const char *ending = argc > 1 ? argv[1] : ""; // swapped
    if (strcmp(ending, "crash") == 0 && rank == 1)
        *nowhere = 1; // crash
    if (strcmp(ending, "deadlock") == 0)
        MPI_Recv(&rank, 1, MPI_INT, other, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // deadlock
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
