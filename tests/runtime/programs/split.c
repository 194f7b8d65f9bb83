/* Spends its time in known ways, and prints how long each function really took. */
#include "support/scenario.h"
#include "support/work.h"

#include <fcntl.h>
#include <heddle/heddle.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TIMED(function, ...)                                  \
    do {                                                      \
        double start = wall_seconds();                        \
        function(__VA_ARGS__);                                \
        printf("%s %f\n", #function, wall_seconds() - start); \
    } while (0)

KEPT static void leaf(double seconds)
{
    work(seconds);
}

KEPT static void large(double seconds)
{
    leaf(seconds);
}

KEPT static void small(double seconds)
{
    leaf(seconds);
}

KEPT static void long_sleep(double seconds)
{
    rest(seconds);
}

KEPT static void short_sleep(double seconds)
{
    rest(seconds);
}

KEPT static void in_kernel(double seconds)
{
    static char buffer[1 << 16];
    int source = open("/dev/urandom", O_RDONLY);
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        EXPECT(read(source, buffer, sizeof buffer) == sizeof buffer);
    close(source);
}

KEPT static void first_touch(char *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 4096)
        memory[offset] = 1;
}

KEPT static void give_back(char *memory, size_t size)
{
    munmap(memory, size);
}

DEFINE_SCENARIO(page_faults)
{
    const size_t size = 16 << 20;
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 2;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
        char *memory =
            (char *)mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(memory, size, MADV_NOHUGEPAGE);
        TIMED(large, 0.003);
        TIMED(in_kernel, 0.002);
        TIMED(first_touch, memory, size);
        TIMED(give_back, memory, size);
    }
}

DEFINE_SCENARIO(brief_resumes)
{
    heddle_pause();
    for (int round = 0; round < 1000; round++) {
        heddle_resume();
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        large(0.0001);
        printf("%f\n", seconds_on(CLOCK_THREAD_CPUTIME_ID) - start);
        heddle_pause();
        small(0.0003);
    }
}

DEFINE_SCENARIO(phases)
{
    for (int round = 0; round < 2; round++) {
        TIMED(large, 0.25);
        TIMED(long_sleep, 0.15);
        TIMED(small, 0.1);
    }
}

DEFINE_SCENARIO(one_sleep)
{
    TIMED(large, 0.2);
    TIMED(long_sleep, 0.7);
    TIMED(small, 0.1);
}

/* Each sleep is shorter than the time between two looks of the monitor. The file `cpu` gets the
 * processor time of the work, and that of the whole thread. */
DEFINE_SCENARIO(brief_sleeps)
{
    double worked = 0;
    for (int round = 0; round < 250; round++) {
        worked -= seconds_on(CLOCK_THREAD_CPUTIME_ID);
        TIMED(large, 0.003);
        worked += seconds_on(CLOCK_THREAD_CPUTIME_ID);
        TIMED(short_sleep, 0.0015);
    }
    FILE *file = fopen("cpu", "w");
    EXPECT(file);
    fprintf(file, "%f %f\n", worked, seconds_on(CLOCK_THREAD_CPUTIME_ID));
    fclose(file);
}

DEFINE_SCENARIO(system_calls)
{
    for (int round = 0; round < 20; round++) {
        TIMED(in_kernel, 0.025);
        TIMED(large, 0.025);
    }
}

DEFINE_SCENARIO(long_system_calls)
{
    for (int round = 0; round < 4; round++) {
        TIMED(in_kernel, 0.125);
        TIMED(large, 0.125);
    }
}

KEPT static void unheard(double seconds)
{
    unsigned long all = ~0UL, before;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
    leaf(seconds);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
}

DEFINE_SCENARIO(blocked_signals)
{
    TIMED(large, 0.1);
    TIMED(unheard, 0.4);
    TIMED(small, 0.1);
}

KEPT static void *worker(void *unused)
{
    small(0.2);
    return unused;
}

DEFINE_SCENARIO(serial_then_parallel)
{
    large(0.4);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

DEFINE_SCENARIO(steady)
{
    large(atof(arguments[0]));
}

KEPT static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leaf(0.1);
}

DEFINE_SCENARIO(deep)
{
    descend(atoi(arguments[0]));
}

KEPT static void begin_for_caller(const char *name)
{
    heddle_region_begin(name);
}

__attribute__((always_inline)) static inline void inlined_step(void)
{
    heddle_region_begin("inner");
    small(0.1);
    heddle_region_end();
}

KEPT DEFINE_SCENARIO(regions)
{
    char name[] = "outer é";
    begin_for_caller(name);
    name[0] = 'X';
    large(0.1);
    inlined_step();
    heddle_region_end();
    heddle_region_end();
    leaf(0.1);
}

DEFINE_SCENARIO(pauses)
{
    large(0.1);
    heddle_pause();
    small(0.1);
    long_sleep(0.2);
    heddle_resume();
    large(0.1);
}

SCENARIOS(SCENARIO(page_faults), SCENARIO(brief_resumes), SCENARIO(phases), SCENARIO(brief_sleeps),
          SCENARIO(system_calls), SCENARIO(long_system_calls), SCENARIO(serial_then_parallel),
          SCENARIO(steady), SCENARIO(deep), SCENARIO(regions), SCENARIO(pauses),
          SCENARIO(one_sleep), SCENARIO(blocked_signals))
