/* Ways in which a handle fails to name one request. With -DSHIM this file is a library that stands
 * between heddle and MPI, and runs a function of the program's before MPI_Wait returns. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

extern void (*after_wait)(void);

#ifdef SHIM
void (*after_wait)(void);

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    int (*wait)(MPI_Request *, MPI_Status *);
    *(void **)&wait = dlsym(RTLD_NEXT, "PMPI_Wait");
    int error = wait(request, status);
    void (*pending)(void) = after_wait;
    after_wait = NULL;
    if (pending)
        pending();
    return error;
}
#else
#define SHORT_SENDS 200000

static double sent[3], received[2][3];
static MPI_Request first_handle;
static void *(*other_work)(void *);

static void *receive_more(void *unused)
{
    MPI_Request request;
    MPI_Irecv(received[1], 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request); /* second */
    puts(request == first_handle ? "reused" : "fresh");
    MPI_Send(sent, 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return unused;
}

static void *send_more(void *unused)
{
    MPI_Request request;
    MPI_Issend(sent, 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    puts(request == first_handle ? "reused" : "fresh");
    MPI_Recv(received[1], 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return unused;
}

static void run_other_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, other_work, NULL);
    pthread_join(thread, NULL);
}

static void reuse_a_handle(void *(*work)(void *))
{
    MPI_Request request;
    MPI_Irecv(received[0], 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request); /* first */
    MPI_Send(sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    first_handle = request;
    other_work = work;
    after_wait = run_other_thread;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Open MPI 4 sees no error in a message that a rank sends to itself. */
static void fail_a_persistent_receive(void)
{
    MPI_Request request;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Recv_init(received[0], 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Send(sent, 3, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    puts(MPI_Wait(&request, MPI_STATUS_IGNORE) ? "failed" : "succeeded");
    MPI_Sendrecv(sent, 1, MPI_DOUBLE, rank, 1, received[0], 1, MPI_DOUBLE, rank, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void forget_short_sends(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < SHORT_SENDS; i++) {
        MPI_Request request;
        MPI_Isend(sent, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    }
    getrusage(RUSAGE_SELF, &after);
    printf("%ld\n", (after.ru_maxrss - before.ru_maxrss) * 1024 / SHORT_SENDS);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    if (strcmp(argv[1], "reuse") == 0)
        reuse_a_handle(receive_more);
    else if (strcmp(argv[1], "send") == 0)
        reuse_a_handle(send_more);
    else if (strcmp(argv[1], "fail") == 0)
        fail_a_persistent_receive();
    else
        forget_short_sends();
    return MPI_Finalize();
}
#endif
