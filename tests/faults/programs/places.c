/* Ranks that share a fault, but not a place. Comments name the lines that tests look for. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

int main(int count, char **arguments)
{
    int rank, word = 0, sum;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    const char *way = arguments[1];
    if (!strcmp(way, "cycle") && rank == 0)
        MPI_Recv(&word, 1, MPI_INT, 3, 1, WORLD, MPI_STATUS_IGNORE); // cycle 0
    if (!strcmp(way, "cycle"))
        MPI_Recv(&word, 1, MPI_INT, rank - 1, 2, WORLD, MPI_STATUS_IGNORE); // cycle 1 2 3
    if (!strcmp(way, "ring"))
        MPI_Recv(&word, 1, MPI_INT, (rank + 3) % 4, 5, WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(way, "skip") && rank == 1)
        MPI_Recv(&word, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE); // skip 1
    if (!strcmp(way, "skip") && rank == 2)
        MPI_Recv(&word, 1, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE); // skip 2
    if (!strcmp(way, "skip"))
        MPI_Barrier(WORLD); // skip 0 3
    if (!strcmp(way, "mismatch") && rank == 2)
        MPI_Bcast(&word, 1, MPI_INT, 0, WORLD); // mismatch 2
    if (!strcmp(way, "mismatch") && rank == 3)
        MPI_Bcast(&sum, 1, MPI_INT, 0, WORLD); // mismatch 3
    while (!strcmp(way, "sleep") && rank == 1)
        sleep(100);
    while (!strcmp(way, "doze") && rank == 1)
        usleep(2000);
    MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_SUM, WORLD); // mismatch 0 1
    MPI_Finalize();
    return 0;
}
