/* Evenly shared work: crowd WAY SECONDS [THREADS], where SECONDS is the processor time of all of
 * it. steps     OpenMP's threads, and ranks if built with WITH_MPI, meet after each short step
 *   apart     THREADS POSIX threads never meet
 *   pinned    the same, but each binds itself to the first processor
 *   hog       says that it is ready, and then spins */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "support/work.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define STEP_SECONDS 0.008
#define MOST_THREADS 64

static double seconds_each;
static int is_pinned;

static void take_steps(double seconds)
{
    int ranks = 1;
#ifdef WITH_MPI
    int given;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &given);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    for (int step = 0; step < (int)(seconds / STEP_SECONDS); step++) {
#pragma omp parallel
        work(STEP_SECONDS / ranks / omp_get_num_threads());
#ifdef WITH_MPI
        MPI_Barrier(MPI_COMM_WORLD);
#endif
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}

static void *work_apart(void *unused)
{
    cpu_set_t allowed, first;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&first);
    for (int processor = 0; !CPU_COUNT(&first); processor++) {
        if (CPU_ISSET(processor, &allowed))
            CPU_SET(processor, &first);
    }
    if (is_pinned)
        sched_setaffinity(0, sizeof first, &first);
    work(seconds_each);
    return unused;
}

static void run_threads(double seconds, int count)
{
    pthread_t threads[MOST_THREADS];
    seconds_each = seconds / count;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work_apart, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **arguments)
{
    double seconds = strtod(arguments[2], NULL);
    is_pinned = strcmp(arguments[1], "pinned") == 0;
    if (strcmp(arguments[1], "hog") == 0) {
        puts("ready");
        fflush(stdout);
        work(seconds);
    } else if (strcmp(arguments[1], "steps") == 0) {
        take_steps(seconds);
    } else {
        run_threads(seconds, count > 3 ? (int)strtol(arguments[3], NULL, 10) : 1);
    }
    return 0;
}
