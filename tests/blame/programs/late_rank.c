/* late_rank PATTERN WHO STEPS COMMON EXTRA
 * Each step, all ranks work for COMMON seconds, WHO works for EXTRA more, and all meet by PATTERN.
 * WHO is a rank, "rotating", "random", or "shared" for an equal part on every rank.
 * Each rank prints its own measure of its useful time, of its time in MPI, and of the
 * processor time that its work took. */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

WORK(common_work)
WORK(extra_work)
WORK(reply_work)

#define BULK (1 << 20)

static int rank, ranks;
static double useful, in_mpi, worked;

static void exchange_halo(void)
{
    int in[2], out = 0, sides[2] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&in[i], 1, MPI_INT, sides[i], i, MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(&out, 1, MPI_INT, sides[1 - i], i, MPI_COMM_WORLD, &requests[2 + i]);
    }
    MPI_Waitall(4, requests, statuses);
}

/* The last rank sends to the first, which may then make it wait in turn. */
static void send_and_reply(double reply_seconds)
{
    int value = 0, last = ranks - 1;
    if (rank == last) {
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        double start = wall_seconds();
        reply_work(reply_seconds);
        worked += reply_seconds;
        useful += wall_seconds() - start;
        in_mpi -= wall_seconds() - start;
        MPI_Send(&value, 1, MPI_INT, last, 0, MPI_COMM_WORLD);
    }
}

static void meet(const char *pattern, MPI_Comm reversed, double extra)
{
    static double bulk[BULK];
    if (strcmp(pattern, "receive") == 0 || strcmp(pattern, "turns") == 0)
        send_and_reply(strcmp(pattern, "turns") == 0 ? extra : 0);
    if (strstr(pattern, "halo"))
        exchange_halo();
    if (strstr(pattern, "allreduce"))
        MPI_Allreduce(MPI_IN_PLACE, bulk, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (strcmp(pattern, "bulk") == 0)
        MPI_Allreduce(MPI_IN_PLACE, bulk, BULK, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (strcmp(pattern, "split") == 0)
        MPI_Barrier(reversed);
    if (strcmp(pattern, "rooted") == 0) {
        MPI_Reduce(bulk, bulk + 1, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
        MPI_Bcast(bulk, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
}

static double share_of_extra(const char *who, int step, unsigned *seed)
{
    if (strcmp(who, "shared") == 0)
        return 1.0 / ranks;
    if (strcmp(who, "random") == 0)
        return rand_r(seed) / 256 % ranks == rank;
    return (strcmp(who, "rotating") == 0 ? step % ranks : strtol(who, NULL, 10)) == rank;
}

static void compute(double common, double extra)
{
#pragma omp parallel
    {
        common_work(common);
        if (extra > 0)
            extra_work(extra);
    }
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm reversed = MPI_COMM_WORLD;
    if (strcmp(argv[1], "split") == 0)
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    double common = strtod(argv[4], NULL), extra = strtod(argv[5], NULL);
    unsigned seed = 1;
    for (int step = 0; step < strtol(argv[3], NULL, 10); step++) {
        double start = wall_seconds();
        worked -= seconds_of(CLOCK_THREAD_CPUTIME_ID);
        compute(common, extra * share_of_extra(argv[2], step, &seed));
        worked += seconds_of(CLOCK_THREAD_CPUTIME_ID);
        double arrival = wall_seconds();
        meet(argv[1], reversed, extra);
        useful += arrival - start;
        in_mpi += wall_seconds() - arrival;
    }
    printf("%d %f %f %f\n", rank, useful, in_mpi, worked);
    fflush(stdout);
    if (getenv("THEN_CRASH") && rank == 0)
        abort();
    MPI_Finalize();
    return 0;
}
