/* A PMPI tool that makes calls like the program's, changes arguments and keeps calls. With
 * -DPROGRAM, the program for it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifdef PROGRAM
int main(int argc, char **argv)
{
    static int out[1000], in[1000];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int lap = 1; lap <= 4; lap++) {
        MPI_Request request;
        out[0] = rank ? 0 : lap;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Bcast(out, 1000, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Irecv(in, 1000, MPI_INT, !rank, 1, MPI_COMM_WORLD, &request);
        MPI_Send(out, 100, MPI_INT, !rank, 1, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Allreduce(in, out, 10, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allgather(out, 5, MPI_INT, in, 5, MPI_INT, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("sum %d\n", in[0] + in[5] + 3);
    MPI_Finalize();
    return 0;
}
#else
static MPI_Comm private_world;

static void describe(const char *function, void *caller)
{
    int rank;
    Dl_info info;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && dladdr(caller, &info))
        printf("site %s %s\n", function, basename(info.dli_fname));
}

#define DESCRIBE() describe(__func__, __builtin_return_address(0))

int MPI_Init(int *count, char ***words)
{
    PMPI_Init(count, words);
    return PMPI_Comm_dup(MPI_COMM_WORLD, &private_world);
}

int MPI_Barrier(MPI_Comm comm)
{
    static int calls;
    DESCRIBE();
    return calls++ % 2 ? PMPI_Barrier(comm) : MPI_SUCCESS;
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int own = 0;
    DESCRIBE();
    PMPI_Bcast(&own, 1, MPI_INT, 0, comm);
    PMPI_Bcast(buffer, count, type, root, comm);
    return PMPI_Bcast(&own, 1, MPI_INT, 0, comm);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    (void)comm;
    DESCRIBE();
    return PMPI_Irecv(buffer, count, type, source, tag, private_world, request);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
    (void)comm;
    DESCRIBE();
    return PMPI_Send(buffer, count, type, dest, tag, private_world);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    MPI_Request own;
    DESCRIBE();
    PMPI_Ibarrier(private_world, &own);
    PMPI_Wait(&own, MPI_STATUS_IGNORE);
    return PMPI_Wait(request, status);
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int own = 0;
    DESCRIBE();
    PMPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_MAX, private_world);
    return PMPI_Allreduce(out, in, count, type, op, comm);
}

/* This one sends a copy, as bytes. */
int MPI_Allgather(const void *out, int count, MPI_Datatype type, void *in, int in_count,
                  MPI_Datatype in_type, MPI_Comm comm)
{
    char copy[64];
    int size = count * (int)sizeof(int);
    (void)type, (void)in_count, (void)in_type;
    memcpy(copy, out, (size_t)size);
    return PMPI_Allgather(copy, size, MPI_BYTE, in, size, MPI_BYTE, comm);
}
#endif
