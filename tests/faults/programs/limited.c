/* Runs until it is ended. Rank 1 has more work; with "stuck" it soon waits for a message instead.
 * Each rank writes its process id once it is under way. */
#include "support/work.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

KEPT static void solve(int rank)
{
    work(rank == 1 ? 0.02 : 0.002); /* solve */
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0;; step++) {
        solve(rank);
        if (step == 5) {
            char name[32];
            snprintf(name, sizeof name, "ready.%d", rank);
            FILE *file = fopen(name, "w");
            fprintf(file, "%d\n", getpid());
            fclose(file);
        }
        if (step == 5 && rank == 1 && strcmp(words[1], "stuck") == 0)
            MPI_Recv(&count, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receive */
        if (step == 5 && rank == 1 && strcmp(words[1], "endless") == 0)
            work(1000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
