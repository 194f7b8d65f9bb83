/* chain SHAPE STEPS COMMON SWEEP
 * Each step, every rank works for COMMON seconds on its own, and for SWEEP seconds in a chain.
 * SHAPE has one of wave, ring and turns, and any of these:
 *   reversed     the last rank starts
 *   nonblocking  it receives with MPI_Irecv and MPI_Wait
 *   cured        ranks pass their message on before they work, or do not take turns
 *   slow, sleepy the first rank also works, or sleeps, for ten times SWEEP */
#include "work.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

WORK(common_work)
WORK(sweep_work)
WORK(boundary_work)

static const char *shape;
static int ranks, position;

static int is(const char *word)
{
    return strstr(shape, word) != NULL;
}

static int rank_at(int place)
{
    return is("reversed") ? ranks - 1 - place : place;
}

static void receive_from(int place)
{
    int value;
    MPI_Request request;
    if (is("nonblocking")) {
        MPI_Irecv(&value, 1, MPI_INT, rank_at(place), 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // wait
    } else {
        MPI_Recv(&value, 1, MPI_INT, rank_at(place), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // recv
    }
}

static void sweep(double seconds)
{
    if (position > 0)
        receive_from(position - 1);
    else if (is("slow"))
        boundary_work(10 * seconds);
    else if (is("sleepy"))
        usleep((useconds_t)(10e6 * seconds)); // sleep
    if (!is("cured"))
        sweep_work(seconds);
    if (position + 1 < ranks || is("ring"))
        MPI_Send(&position, 1, MPI_INT, rank_at((position + 1) % ranks), 0, MPI_COMM_WORLD);
    if (is("cured"))
        sweep_work(seconds);
    if (!is("ring"))
        MPI_Barrier(MPI_COMM_WORLD);
    else if (position == 0)
        receive_from(ranks - 1);
}

static void take_turns(double seconds)
{
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == (is("cured") ? 0 : position))
            sweep_work(seconds);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    shape = argv[1];
    position = rank_at(rank);
    for (int step = 0; step < strtol(argv[2], NULL, 10); step++) {
        common_work(strtod(argv[3], NULL));
        (is("turns") ? take_turns : sweep)(strtod(argv[4], NULL));
    }
    MPI_Finalize();
    return 0;
}
