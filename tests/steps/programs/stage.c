/* One launch of a script, which does what its first argument names. */
#include "support/work.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, ranks, value;
static char message[1000];
static int *volatile nowhere;

/* Sleep, unlike work, takes as long in every rank of a busy machine. */
KEPT static void even(void)
{
    rest(0.4);
}

KEPT static void uneven(void)
{
    work(rank == 1 ? 0.6 : 0.05);
}

KEPT static void wait_for_last(void)
{
    MPI_Recv(&value, 1, MPI_INT, rank == ranks - 1 ? 0 : ranks - 1, 7, WORLD, MPI_STATUS_IGNORE);
}

/* With two names, it crashes together with the launch that has them the other way round. */
KEPT static void crash(char **names)
{
    if (rank < ranks - 1)
        wait_for_last();
    rest(0.2);
    if (*names) {
        fclose(fopen(names[0], "w"));
        while (access(names[1], F_OK) != 0)
            rest(0.001);
    }
    *nowhere = 1;
}

/* For ever, if `seconds` is 0. */
KEPT static void progress(double seconds)
{
    for (int round = 0; seconds == 0 || round < seconds * 50; round++) {
        rest(0.02);
        MPI_Barrier(WORLD);
    }
}

KEPT static void spin(void)
{
    while (rank == 1)
        work(1);
}

KEPT static void read_pipe(const char *path)
{
    FILE *input = rank == 0 ? fopen(path, "r") : NULL;
    if (input) {
        value = fgetc(input);
        fclose(input);
    }
}

KEPT static void mismatch(void)
{
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 3, WORLD);
    if (rank == 1)
        MPI_Recv(message, 1, MPI_FLOAT, 0, 3, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Barrier(WORLD);
    const char *way = argv[1];
    if (!strcmp(way, "even"))
        even();
    if (!strcmp(way, "uneven"))
        uneven();
    if (!strcmp(way, "deadlock"))
        wait_for_last();
    if (!strcmp(way, "crash"))
        crash(argv + 2);
    if (!strcmp(way, "progress"))
        progress(strtod(argv[2], NULL));
    if (!strcmp(way, "spin"))
        spin();
    if (!strcmp(way, "read"))
        read_pipe(argv[2]);
    if (!strcmp(way, "mismatch"))
        mismatch();
    MPI_Barrier(WORLD);
    /* The size of the message tells the launches apart. */
    if (rank == 0 && ranks > 1)
        MPI_Send(message, (int)strlen(way), MPI_CHAR, 1, 0, WORLD);
    if (rank == 1)
        MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
