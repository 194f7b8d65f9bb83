/* `spinner SECONDS`: each rank spins on the clock, and writes the jumps that it saw to jumps.RANK.
 * A line has a start and a length, in nanoseconds from an instant that the ranks share.
 *
 * A jump counts only as far as the rank's process had the processor, in a signal handler, the
 * kernel or another thread. The turns of other programs are far longer, and would hide all else. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SHORTEST_JUMP_NS 1000
#define JUMPS_MAX (1 << 18)

static struct {
    int64_t start_ns, length_ns;
} jumps[JUMPS_MAX];

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int count;

static void spin(int64_t start_ns, int64_t end_ns)
{
    int64_t used_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID), resumed_ns = read_ns(CLOCK_MONOTONIC);
    for (int64_t last_ns = resumed_ns; last_ns < end_ns && count < JUMPS_MAX;) {
        int64_t next_ns = read_ns(CLOCK_MONOTONIC);
        if (next_ns - last_ns >= SHORTEST_JUMP_NS) {
            int64_t before_ns = used_ns;
            used_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID);
            int64_t own_ns = used_ns - before_ns - (last_ns - resumed_ns);
            jumps[count].start_ns = last_ns - start_ns;
            jumps[count].length_ns = own_ns < next_ns - last_ns ? own_ns : next_ns - last_ns;
            count += own_ns >= SHORTEST_JUMP_NS;
            next_ns = resumed_ns = read_ns(CLOCK_MONOTONIC);
        }
        last_ns = next_ns;
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(jumps, 1, sizeof jumps); /* A page fault would be a jump. */
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t start_ns = read_ns(CLOCK_MONOTONIC);
    MPI_Bcast(&start_ns, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    spin(start_ns, start_ns + (argc > 1 ? atoll(argv[1]) : 1) * 1000000000LL);
    MPI_Barrier(MPI_COMM_WORLD);

    char name[32];
    snprintf(name, sizeof name, "jumps.%d", rank);
    FILE *file = fopen(name, "w");
    for (int i = 0; file && i < count; i++)
        fprintf(file, "%lld %lld\n", (long long)jumps[i].start_ns, (long long)jumps[i].length_ns);
    MPI_Finalize();
    return !file || fclose(file);
}
