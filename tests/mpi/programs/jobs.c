/* Jobs of unusual shapes; the first argument picks one. */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define THREADS 3
#define LAPS 200

static int rank;

static void *exchange_with_self(void *tag)
{
    for (int lap = 0; lap < LAPS; lap++) {
        int in[8], out = lap;
        MPI_Request requests[2];
        MPI_Irecv(in, 8, MPI_INT, rank, (int)(long)tag, WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_INT, rank, (int)(long)tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, exchange_with_self, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void spawn(char *program)
{
    MPI_Comm other;
    int value = 0;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 2, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        MPI_Bcast(&value, 1, MPI_INT, MPI_ROOT, other);
    } else {
        MPI_Bcast(&value, 1, MPI_INT, 0, other);
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD,
                             MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
}

static void pause_and_resume(void)
{
    for (int level = 0; level < 3; level++) {
        MPI_Pcontrol(level);
        for (int i = 0; i < 1 << 2 * level; i++)
            MPI_Barrier(WORLD);
    }
}

static __attribute__((noinline)) void wait_for_late_rank(void)
{
    /* Short calls first, so that the long one is among the sampled. */
    for (int i = 0; i <= 20000; i++) {
        if (i == 20000 && rank == 0)
            usleep(400000);
        MPI_Barrier(i == 20000 ? WORLD : MPI_COMM_SELF); // @late
    }
    __asm__ volatile("");
}

/* At -O2 the call is a jump. */
__attribute__((noinline)) void meet(void)
{
    usleep(300000 * rank);
    MPI_Barrier(WORLD); // @tail
}

/* With -fno-plt its two instructions look like a stub of the PLT. */
__attribute__((noinline)) void meet_at_once(void)
{
    MPI_Barrier(WORLD); // @tiny
}

/* Rank 0 dies inside its receive. */
static void strand(void)
{
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    sleep(1);
    MPI_Abort(WORLD, 7);
}

static void many_calls(void)
{
    int flag;
    for (int tag = 0; tag < 20000; tag++)
        MPI_Iprobe(0, tag, WORLD, &flag, MPI_STATUS_IGNORE);
}

static jmp_buf escape;

static void leave_by_jump(MPI_Comm *comm, int *error, ...)
{
    longjmp(escape, 1);
}

static void show(int error)
{
    int class;
    MPI_Error_class(error, &class);
    printf("%d ", class);
}

static void invalid_calls(void)
{
    int data[4] = {0}, size;
    MPI_Request requests[2];
    MPI_Comm none = MPI_COMM_NULL;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    show(MPI_Send(data, 1, MPI_INT, 99, 0, WORLD));
    show(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD));
    show(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    show(MPI_Send(data, 1, MPI_INT, 0, -5, WORLD));
    show(MPI_Recv(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL, MPI_STATUS_IGNORE));
    show(MPI_Isend(data, 1, MPI_INT, 0, 0, WORLD, NULL));
    show(MPI_Bcast(data, 1, MPI_INT, 99, WORLD));
    show(MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_OP_NULL, WORLD));
    show(MPI_Comm_free(&none));
    show(MPI_Comm_rank(WORLD, NULL));
    MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    show(MPI_Wait(NULL, MPI_STATUS_IGNORE));
    show(MPI_Waitall(-1, requests, MPI_STATUSES_IGNORE));
    show(MPI_Test(requests, NULL, MPI_STATUS_IGNORE));
    show(MPI_Waitany(1, requests, NULL, MPI_STATUS_IGNORE));
    MPI_Isend(data + 1, 3, MPI_INT, 0, 0, WORLD, &requests[1]); /* too long */
    show(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);

    MPI_Errhandler jumping;
    MPI_Comm_create_errhandler(leave_by_jump, &jumping);
    MPI_Comm_set_errhandler(WORLD, jumping);
    if (!setjmp(escape))
        MPI_Comm_call_errhandler(WORLD, MPI_ERR_OTHER);
    PMPI_Comm_size(WORLD, &size);
    printf("%d\n", size);
}

static int session(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Session own;
    MPI_Group group;
    MPI_Comm all;
    double value = 0;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, all, MPI_STATUS_IGNORE);
    MPI_Comm_free(&all);
    MPI_Group_free(&group);
    MPI_Session_finalize(&own);
#endif
    return 0;
}

static void broadcast(void)
{
    int value = rank == 1 ? 42 : 0;
    MPI_Bcast(&value, 1, MPI_INT, 1, WORLD); // @bcast
    if (value != 42)
        exit(3);
}

int main(int argc, char **argv)
{
    const char *job = argv[1];
    int provided;
    if (!strcmp(job, "session"))
        return session();
    MPI_Init_thread(&argc, &argv, strcmp(job, "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    if (!strcmp(job, "threads"))
        threads();
    else if (!strcmp(job, "spawn"))
        spawn(argv[0]);
    else if (!strcmp(job, "pause"))
        pause_and_resume();
    else if (!strcmp(job, "late"))
        wait_for_late_rank();
    else if (!strcmp(job, "tail"))
        meet(), meet_at_once();
    else if (!strcmp(job, "stranded"))
        strand();
    else if (!strcmp(job, "many"))
        many_calls();
    else if (!strcmp(job, "invalid"))
        invalid_calls();
    else if (!strcmp(job, "broadcast"))
        broadcast();
    else if (!strcmp(job, "send") && rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    else if (!strcmp(job, "abort") && !MPI_Barrier(WORLD) && rank == 1)
        MPI_Abort(WORLD, 7); // @abort
    if (!strcmp(job, "abort") || (!strcmp(job, "send") && rank == 0))
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
