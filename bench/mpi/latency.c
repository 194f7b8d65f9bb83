/* Prints nanoseconds: of an 8-byte message between two ranks, of an MPI_Iprobe that finds nothing,
 * and of each call of an exchange with oneself. Each is the median of many batches, as other work
 * on the machine spoils a few.
 *
 * The bare latency moves severalfold between runs. So the batches take turns with batches that call
 * the MPI library's own functions, past anything preloaded, and their figure follows each. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCHES 101
#define CALLS 1000

typedef struct {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *recv;
    __typeof__(MPI_Iprobe) *iprobe;
    __typeof__(MPI_Isend) *isend;
    __typeof__(MPI_Irecv) *irecv;
    __typeof__(MPI_Waitall) *waitall;
} functions;

static int rank;

static void ping_pong(const functions *mpi)
{
    double value = 0;
    if (rank == 0)
        mpi->send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    mpi->recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        mpi->send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static void probe(const functions *mpi)
{
    int flag;
    mpi->iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static void exchange(const functions *mpi)
{
    double in, out = 0;
    MPI_Request requests[2];
    mpi->irecv(&in, 1, MPI_DOUBLE, rank, 2, MPI_COMM_WORLD, &requests[0]);
    mpi->isend(&out, 1, MPI_DOUBLE, rank, 2, MPI_COMM_WORLD, &requests[1]);
    mpi->waitall(2, requests, MPI_STATUSES_IGNORE);
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(void (*step)(const functions *), int parts, const functions ways[2])
{
    double times[2][BATCHES];
    for (int turn = 0; turn < 2 * BATCHES; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int call = 0; call < CALLS; call++)
            step(&ways[turn % 2]);
        times[turn % 2][turn / 2] = (MPI_Wtime() - start) * 1e9 / CALLS / parts;
    }
    for (int way = 0; way < 2 && rank == 0; way++) {
        qsort(times[way], BATCHES, sizeof **times, rising);
        printf("result %.2f\n", times[way][BATCHES / 2]);
    }
}

#define FIND(name) (__typeof__(name) *)(uintptr_t)dlsym(library, "P" #name)

/* `argv[1]` is the name of the MPI's library. */
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    void *library = argc > 1 ? dlopen(argv[1], RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    const functions ways[] = {{MPI_Send, MPI_Recv, MPI_Iprobe, MPI_Isend, MPI_Irecv, MPI_Waitall},
                              {FIND(MPI_Send), FIND(MPI_Recv), FIND(MPI_Iprobe), FIND(MPI_Isend),
                               FIND(MPI_Irecv), FIND(MPI_Waitall)}};
    measure(ping_pong, 2, ways);
    measure(probe, 1, ways);
    measure(exchange, 3, ways);
    MPI_Finalize();
    return 0;
}
