/* messages SHAPE [cured]: two ranks compute and exchange values, wastefully or not. */
#include "blame/programs/work.h"

#include <mpi.h>
#include <string.h>
#include <unistd.h>

WORK(compute)

#define STEPS 20
#define FEW 25000
#define MANY (4 << 20)

static double mine[MANY], theirs[MANY];
static int peer;

__attribute__((noinline)) static void swap_halo(int count, int at_once)
{
    for (int i = 0; i < count; i += at_once)
        MPI_Sendrecv(&mine[i], at_once, MPI_DOUBLE, peer, 0, &theirs[i], at_once, MPI_DOUBLE, peer,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void sum_up(int count, int at_once)
{
    for (int i = 0; i < count; i += at_once)
        MPI_Allreduce(&mine[i], &theirs[i], at_once, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

__attribute__((noinline)) static void post_and_wait(int count)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int half = 0; half < 2; half++) {
        MPI_Irecv(theirs, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(mine, count, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
}

__attribute__((noinline)) static void pause_then_meet(int is_cured)
{
    if (!is_cured)
        usleep(35000);
    MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((noinline)) static void poll_for_peer(int is_cured)
{
    MPI_Request request;
    MPI_Irecv(theirs, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Send(mine, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
        if (!is_cured)
            nanosleep(&(struct timespec){.tv_nsec = 35000000}, NULL);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &peer);
    peer ^= 1;
    int is_cured = argc > 2;
    memset(mine, 0, sizeof mine);
    memset(theirs, 0, sizeof theirs);
    for (int step = 0; step < STEPS; step++) {
        compute(0.01);
        if (strcmp(argv[1], "small halo") == 0)
            swap_halo(FEW, is_cured ? FEW : 1);
        if (strcmp(argv[1], "small sums") == 0)
            sum_up(FEW, is_cured ? FEW : 1);
        if (strcmp(argv[1], "large halo") == 0)
            post_and_wait(is_cured ? FEW : MANY);
        if (strcmp(argv[1], "large sums") == 0)
            sum_up(is_cured ? FEW : MANY, is_cured ? FEW : MANY);
        if (strcmp(argv[1], "pause") == 0)
            pause_then_meet(is_cured);
        if (strcmp(argv[1], "poll") == 0)
            poll_for_peer(is_cured);
    }
    MPI_Finalize();
    return 0;
}
