/* Collectives of every sort, and then one in which rank 2 differs from the others. */
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static void call_every_sort(void)
{
    MPI_Win window;
    MPI_File file;
    MPI_Comm copy;
    MPI_Request request;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_close(&file);
    MPI_Comm_idup(WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
}

int main(int count, char **arguments)
{
    int rank, word = 0, sum;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    if (strcmp(arguments[1], "order") == 0) {
        call_every_sort();
        if (rank == 2)
            MPI_Barrier(WORLD); // odd
        else
            MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_SUM, WORLD); // even
    }
    for (int turn = 0; turn < 3; turn++) {
        if (rank == 2)
            MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_MAX, WORLD); // odd operation
        else
            MPI_Allreduce(&word, &sum, 1, MPI_INT, MPI_SUM, WORLD); // even operation
    }
    MPI_Allreduce(&word, &sum, 1, MPI_INT, rank == 2 ? MPI_MIN : MPI_SUM, WORLD); // one line
    MPI_Finalize();
    return 0;
}
