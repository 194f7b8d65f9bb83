/* Rank 0 gets SIGTERM, as at a time limit. The argument says what the handler does. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void for_rtl_init_(int *count, char **words);

static const char *way;

// NOLINTBEGIN(bugprone-signal-handler)
static void handle(int signal)
{
    if (strcmp(way, "exit") == 0)
        exit(1);
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "mpi-abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, signal);
}
// NOLINTEND(bugprone-signal-handler)

int main(int count, char **words)
{
    int rank;
    way = words[1];
#ifdef INTEL_FORTRAN
    for_rtl_init_(&count, words);
#endif
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(way, "runtime") != 0)
        signal(SIGTERM, handle);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        raise(SIGTERM); /* interrupted */
        exit(3);        /* deserts */
    }
    for (;;)
        pause();
}
