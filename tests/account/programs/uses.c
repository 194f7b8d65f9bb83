/* Spends its time in one way, and prints what getrusage and the clock say of it. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define BLOCK_BYTES (4 << 20)
#define PAGE_BYTES 4096

static volatile double sink;
static double seconds_each;

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static KEPT void compute(void)
{
    for (int i = 0; i < 100000; i++)
        sink = sink * 0.5 + 1;
}

static KEPT void call_kernel(void)
{
    for (int i = 0; i < 2000; i++)
        syscall(SYS_getppid);
    sink = 0;
}

static KEPT void touch_pages(void)
{
    volatile char *block =
        mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; block != MAP_FAILED && i < BLOCK_BYTES; i += PAGE_BYTES)
        block[i] = 1;
    munmap((void *)block, BLOCK_BYTES);
    sink = 0;
}

/* Alternates with computing, unless that is the work itself. */
static void repeat(void (*work)(void))
{
    double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + seconds_each;
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
        compute();
        work();
    }
}

static void *worker(__attribute__((unused)) void *argument)
{
    repeat(compute);
    return NULL;
}

static void share_a_processor(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t other;
    if (sched_setaffinity(0, sizeof one, &one) != 0 || pthread_create(&other, NULL, worker, NULL))
        exit(1);
    worker(NULL);
    pthread_join(other, NULL);
}

static KEPT void nap(void)
{
    usleep((useconds_t)(seconds_each * 1e6));
    sink = 0;
}

static void print_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    printf("%f %f %f\n", (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6,
           (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6,
           read_clock(CLOCK_MONOTONIC));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    seconds_each = strtod(argv[1], NULL);
    print_usage();
    for (char **use = argv + 2; *use; use++) {
        if (strcmp(*use, "compute") == 0)
            repeat(compute);
        else if (strcmp(*use, "calls") == 0)
            repeat(call_kernel);
        else if (strcmp(*use, "faults") == 0)
            repeat(touch_pages);
        else if (strcmp(*use, "share") == 0)
            share_a_processor();
        else
            nap();
    }
    print_usage();
    return 0;
}
