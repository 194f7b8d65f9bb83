/* grain SHAPE SIZE: two threads do a fixed sum of work, in tasks or parallel loops of that SIZE. */
#include <stdlib.h>
#include <string.h>

#define ITEMS 1600000

static inline void do_items(long count)
{
    for (volatile long turn = 0; turn < 80 * count; turn = turn + 1) {
    }
}

__attribute__((noinline)) static void make_tasks(long size)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (long done = 0; done < ITEMS; done += 16 * size) {
        for (int part = 0; part < 16; part++) {
#pragma omp task
            do_items(size);
        }
#pragma omp taskwait
    }
}

__attribute__((noinline)) static void run_loops(long size)
{
    for (long done = 0; done < 5L * ITEMS; done += 8 * size) {
#pragma omp parallel for num_threads(2)
        for (int part = 0; part < 8; part++)
            do_items(size);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    (strcmp(argv[1], "tasks") == 0 ? make_tasks : run_loops)(strtol(argv[2], NULL, 10));
    return 0;
}
