/* ranks HELD STEPS KEPT: rank 0 fills HELD megabytes at the start. In each step rank 1 takes
 * another megabyte, and keeps it unless KEPT is 0. */
#include "support/work.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define MB ((size_t)1 << 20)

char *volatile block;

KEPT static void set_up(size_t size)
{
    block = malloc(size);
    memset(block, 1, size);
}

KEPT static void pack_halo(void)
{
    block = malloc(MB);
    memset(block, 1, MB); /* grows */
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        set_up(strtoul(words[1], NULL, 10) * MB);
    MPI_Barrier(MPI_COMM_WORLD);
    for (long step = strtol(words[2], NULL, 10); step > 0; step--) {
        if (rank == 1)
            pack_halo();
        if (rank == 1 && *words[3] == '0')
            free(block);
        work(0.004);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
