/* Spends known shares of its time until the file "go" exists. With MPI, rank 0 only waits.
 * A nap lasts as long as the machine takes to wake, so their share is printed at the end. */
#include "support/work.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

KEPT static void large(void)
{
    work(0.009);
}

KEPT static void small(void)
{
    work(0.003);
}

KEPT static void nap(void)
{
    static int nothing = -1;
    struct epoll_event event;
    nothing = nothing < 0 ? epoll_create1(0) : nothing;
    if (rest(0.002) != 0 || epoll_wait(nothing, &event, 1, 2) != 0)
        abort();
}

KEPT static void below_a_large_frame(void)
{
    volatile char room[100000];
    room[0] = 0;
    large();
    room[1] = room[0];
}

int main(int count, char **words)
{
    int rank = 1, is_over = 0;
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    char name[32];
    snprintf(name, sizeof name, "ready.%d", rank);
    close(creat(name, 0600));
    double start = seconds_on(CLOCK_MONOTONIC), napped = 0;
    while (!is_over) {
        if (rank > 0) {
            if (count > 1 && *words[1] == 'd')
                below_a_large_frame();
            else
                large();
            small();
            napped -= seconds_on(CLOCK_MONOTONIC);
            nap();
            napped += seconds_on(CLOCK_MONOTONIC);
        }
        is_over = access("go", F_OK) == 0;
#ifdef WITH_MPI
        MPI_Allreduce(MPI_IN_PLACE, &is_over, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
#endif
    }
    printf("%f\n", napped / (seconds_on(CLOCK_MONOTONIC) - start));
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
