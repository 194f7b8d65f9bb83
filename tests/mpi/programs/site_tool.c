/* A PMPI tool that prints who called it: the return address, read after the call as profilers do,
 * and the modules on the stack up to the program. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void describe(const char *function, void *caller)
{
    void *frames[32];
    char line[1024];
    Dl_info info;
    dladdr(caller, &info);
    int length = snprintf(line, sizeof line, "site %s %s+%tx", function, basename(info.dli_fname),
                          (char *)caller - (char *)info.dli_fbase);
    for (int i = 0, depth = backtrace(frames, 32); i < depth && length < 900; i++) {
        if (dladdr(frames[i], &info))
            length += snprintf(line + length, 64, " %.60s", basename(info.dli_fname));
    }
    printf("%s\n", line);
    fflush(stdout);
}

static int own_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

#define DESCRIBE() (own_rank() == 0 ? describe(__func__, __builtin_return_address(0)) : (void)0)

#ifdef FORTRAN
void pmpi_isend_(void *, void *, void *, void *, void *, void *, void *, void *);

void mpi_isend_(void *buffer, void *count, void *type, void *dest, void *tag, void *comm,
                void *request, void *error)
{
    pmpi_isend_(buffer, count, type, dest, tag, comm, request, error);
    DESCRIBE();
}
#else
int MPI_Init(int *count, char ***words)
{
    int provided, error = count ? PMPI_Init_thread(count, words, MPI_THREAD_SINGLE, &provided)
                                : PMPI_Init(count, words);
    DESCRIBE();
    return error;
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    PMPI_Barrier(MPI_COMM_SELF);
    int error = PMPI_Isend(buffer, count, type, dest, tag, comm, request);
    PMPI_Barrier(MPI_COMM_SELF);
    DESCRIBE();
    return error;
}

/* This one ends with a tail call. */
int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    DESCRIBE();
    return PMPI_Wait(request, status);
}

/* This one passes only every other call on as it is. */
int MPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    static int calls;
    if (calls++ % 2 == 0)
        return PMPI_Recv(buffer, count, type, source, tag, comm, status);
    MPI_Request request;
    PMPI_Irecv(buffer, count, type, source, tag, comm, &request);
    return PMPI_Wait(&request, status);
}
#endif
