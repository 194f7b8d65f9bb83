/* An MPI job of four ranks, with the fault or the correct but slow pattern that its argument names.
 * Comments name the lines that tests look for. */
#define _GNU_SOURCE
#include <assert.h>
#include <heddle/heddle.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define WORLD MPI_COMM_WORLD
#define LARGE (1 << 20)

static const char *way;
static int rank, size, value, total, large[LARGE];
static int *volatile nowhere;
static volatile int sink;

static int is(const char *name)
{
    return !strcmp(way, name);
}

static KEPT int recurse(int depth)
{
    volatile char room[200];
    room[0] = (char)depth;
    return depth < 0 ? 0 : recurse(depth + 1) + room[0]; // overflow
}

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static KEPT void compute(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    for (double end = now.tv_sec + now.tv_nsec / 1e9 + seconds;
         now.tv_sec + now.tv_nsec / 1e9 < end;) {
        for (int i = 0; i < 100000; i++)
            sink++;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

/* By the wall clock, so that it outlasts the limit on hangs on any number of processors. */
static KEPT void compute_for_all_of(double seconds)
{
    for (double end = wall_seconds() + seconds; wall_seconds() < end;)
        compute(0.001);
}

static KEPT void spin(void)
{
    while (sink >= 0) // spin
        ;
}

/* Tests want the other ranks in their last call. A file shows that without a further MPI call. */
static void meet(void)
{
    char name[32];
    snprintf(name, sizeof name, "arrived-%d", rank);
    if (rank != 2)
        fclose(fopen(name, "w"));
    for (int other = 0; rank == 2 && getenv("MEET") && other < size; other++) {
        snprintf(name, sizeof name, "arrived-%d", other);
        while (other != 2 && unlink(name) != 0)
            usleep(1000);
    }
    if (rank == 2 && getenv("MEET"))
        usleep(150000);
}

static KEPT void fail(void)
{
    if (is("null"))
        *nowhere = 1; // null
    if (is("overflow"))
        sink = recurse(0);
    if (is("abort"))
        abort(); // abort
    if (is("mpi-abort"))
        MPI_Abort(WORLD, 3); // mpi-abort
    if (is("exit"))
        exit(3); // exit
    if (is("bad-rank"))
        MPI_Send(&value, 1, MPI_INT, 99, 0, WORLD); // bad-rank
    if (is("kill")) {
        memset(large, 1, sizeof large);
        compute(0.4), raise(SIGKILL); // kill
    }
    if (is("stop"))
        raise(SIGSTOP);
    if (is("ready")) {
        puts("ready");
        fflush(stdout);
    }
    if (is("spin") || is("poll") || is("ready"))
        spin();
    if (is("skip"))
        MPI_Recv(&value, 1, MPI_INT, 0, 77, WORLD, MPI_STATUS_IGNORE); // skip
    if (is("wildcard"))
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    if (is("mismatch"))
        MPI_Barrier(WORLD); // mismatch
    if (is("finalize")) {
        MPI_Finalize(); // finalize
        exit(0);
    }
    for (int i = 0; is("marks") && i < 15; i++) {
        usleep(100000);
        heddle_progress();
    }
    sink = 0;
}

static KEPT void poll_for(MPI_Request *request)
{
    for (int done = 0; !done;)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

/* Rank 0 has rank 1's message already, so rank 1 may well wait for rank 0. */
static KEPT void wait_for_two(void)
{
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 1, WORLD, &requests[0]);
        MPI_Irecv(&total, 1, MPI_INT, 2, 1, WORLD, &requests[1]);
        MPI_Waitall(2, requests, (MPI_Status[2]){0});
    }
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
    if (rank == 2)
        spin();
}

static KEPT void exchange(void)
{
    MPI_Request requests[2];
    int next = (rank + 1) % size, before = (rank + size - 1) % size, flag;
    if (is("cycle") && rank < 3)
        MPI_Send(large, LARGE, MPI_INT, (rank + 1) % 3, 5, WORLD); // cycle
    if (is("tag") && rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 76, WORLD);
    if (is("tag") && rank == 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 77, WORLD, MPI_STATUS_IGNORE); // tag
    if (is("requests")) {
        MPI_Irecv(&total, 1, MPI_INT, before, rank == 3 ? 9 : 8, WORLD, &requests[0]);
        MPI_Isend(&value, 1, MPI_INT, next, 8, WORLD, &requests[1]);
        MPI_Waitall(2, requests, (MPI_Status[2]){0}); // requests
    }
    if (is("split")) {
        MPI_Comm half;
        MPI_Comm_split(WORLD, rank % 2, rank, &half); // made
        if (rank != 3)
            MPI_Barrier(half);
    }
    if (is("poll") && rank != 2) {
        MPI_Irecv(&value, 1, MPI_INT, 2, 1, WORLD, &requests[0]);
        poll_for(&requests[0]);
    }
    if (is("half-done"))
        wait_for_two();
    if (is("balanced"))
        compute_for_all_of(1.4);
    if (is("asleep"))
        usleep(1500000);
    for (int i = 0; is("overlap") && i < 700; i++) {
        compute(0.001);
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    for (int turn = 0; is("relay") && turn < 12; turn++) {
        if (turn % size == rank)
            usleep(130000);
        MPI_Sendrecv(&value, 1, MPI_INT, next, turn, &total, 1, MPI_INT, MPI_ANY_SOURCE, turn,
                     WORLD, MPI_STATUS_IGNORE);
    }
    sink = 0;
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    way = arguments[1];
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Barrier(WORLD);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, rank ^ 1, 7, rank ^ 1, 7, WORLD, MPI_STATUS_IGNORE);
    exchange();
    meet();
    if (rank == 2)
        fail();
    MPI_Allreduce(&value, &total, 1, MPI_INT, MPI_SUM, WORLD); // allreduce
    MPI_Finalize();
    return 0;
}
