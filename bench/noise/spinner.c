/* `spinner SECONDS`: each rank spins on the clock, and writes the jumps that it saw to jumps.RANK.
 * A line has a start and a length, in nanoseconds from an instant that the ranks share. */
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

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
    int rank, count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(jumps, 1, sizeof jumps); /* A page fault would be a jump. */
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t start_ns = now_ns();
    MPI_Bcast(&start_ns, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    int64_t end_ns = start_ns + (argc > 1 ? atoll(argv[1]) : 1) * 1000000000LL;
    for (int64_t last_ns = now_ns(), next_ns; last_ns < end_ns; last_ns = next_ns) {
        next_ns = now_ns();
        if (next_ns - last_ns >= SHORTEST_JUMP_NS && count < JUMPS_MAX) {
            jumps[count].start_ns = last_ns - start_ns;
            jumps[count++].length_ns = next_ns - last_ns;
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);

    char name[32];
    snprintf(name, sizeof name, "jumps.%d", rank);
    FILE *file = fopen(name, "w");
    for (int i = 0; file && i < count; i++)
        fprintf(file, "%lld %lld\n", (long long)jumps[i].start_ns, (long long)jumps[i].length_ns);
    MPI_Finalize();
    return !file || fclose(file);
}
