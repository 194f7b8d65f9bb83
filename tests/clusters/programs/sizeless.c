/* Gives MPICH back the number of ranks, which was hidden from heddle as PALS with PMIx hides it. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **words)
{
    setenv("PMI_SIZE", "2", 1);
    MPI_Init(&count, &words);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
