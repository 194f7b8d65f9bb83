/* A job with something for each part of the page: it fills memory, computes unevenly, passes a
 * message round the ring, writes a file, and leaks. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define CELLS 4000000
#define STEPS 5
#define RECORDS 20000

static void *volatile lost;

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static KEPT double *fill(void)
{
    double *cells = malloc(CELLS * sizeof *cells);
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    return cells;
}

static KEPT void relax(double *cells, double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        for (int i = 1; i < CELLS / 10; i++)
            cells[i] = (cells[i] + cells[i - 1]) / 2;
    }
}

static KEPT void save(const double *cells, int rank)
{
    char name[32];
    snprintf(name, sizeof name, "cells.%d", rank);
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < RECORDS; i++) {
        if (write(file, &cells[i], sizeof *cells) < 0) // write
            abort();
    }
    close(file);
}

static KEPT void leak(void)
{
    for (int i = 0; i < 10; i++)
        lost = malloc(1000); // leak
    lost = NULL;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    leak();
    double *cells = fill();
    for (int step = 0; step < STEPS; step++) {
        relax(cells, 0.03 * (rank + 1));
        MPI_Sendrecv(cells, 100 * (rank + 1), MPI_DOUBLE, (rank + 1) % ranks, 0, cells + CELLS / 2,
                     100 * ranks, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        MPI_Barrier(MPI_COMM_SELF);
    save(cells, rank);
    free(cells);
    return MPI_Finalize();
}
