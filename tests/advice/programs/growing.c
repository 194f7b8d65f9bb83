/* growing SHAPE flawed|cured: a loop with one part that gets dearer with each step.
 * "list" searches all that it has seen, in short steps. "history" has rank 1 alone sum up its whole
 * past, in long steps. */
#include "support/work.h"

#include <mpi.h>
#include <stdbool.h>
#include <string.h>

#define LIST_STEPS 4000
#define HISTORY_STEPS 60

static volatile double sink;

KEPT static void advance(long count)
{
    double value = 1;
    for (long i = 0; i < count; i++)
        value = value * 1.0000001 + 1e-9;
    sink = value;
}

KEPT static void search_seen(long count)
{
    double value = 1;
    for (long i = 0; i < count; i++)
        value = value * 1.0000002 + 1e-9;
    sink = value;
}

KEPT static void sum_history(int steps)
{
    work(0.0006 * steps);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool is_list = strcmp(argv[1], "list") == 0, grows = strcmp(argv[2], "flawed") == 0;
    for (int step = 0; is_list && step < LIST_STEPS; step++) {
        advance(80000);
        search_seen(10000 + (grows ? 60L * step : 0));
    }
    for (int step = 0; !is_list && step < HISTORY_STEPS; step++) {
        work(0.01);
        sum_history(grows && rank == 1 ? step + 1 : 1);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
