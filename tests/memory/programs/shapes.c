/* Ways to use memory. Each prints its peak and its faults as getrusage has them. */
#include "support/scenario.h"
#include "support/work.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define MB ((size_t)1 << 20)
#define PAGE 4096

char *volatile kept;

/* A macro, so that the faults are those of its user. */
#define TOUCH(block, size)                    \
    for (size_t i = 0; i < (size); i += PAGE) \
    ((volatile char *)(block))[i] = 1

KEPT static void set_up(size_t size)
{
    kept = malloc(size);
    TOUCH(kept, size);
}

KEPT static void remember(size_t size, bool frees)
{
    kept = malloc(size);
    TOUCH(kept, size);
    if (frees)
        free(kept);
}

KEPT static void flux(char *scratch, size_t size)
{
    TOUCH(scratch, size);
}

KEPT static void with_scratch(size_t size)
{
    char *scratch = malloc(size);
    flux(scratch, size);
    free(scratch);
}

KEPT static void load(int file, size_t size)
{
    kept = malloc(size);
    EXPECT(read(file, kept, size) == (ssize_t)size);
}

static size_t number(const char *word)
{
    return strtoul(word, NULL, 10);
}

__attribute__((destructor)) static void print_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %ld\n", usage.ru_maxrss * 1024, usage.ru_minflt + usage.ru_majflt);
}

/* So that counts of faults do not depend on the machine's settings. */
__attribute__((constructor)) static void use_small_pages(void)
{
    if (!getenv("HUGE_PAGES"))
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

/* Gives the monitor a reason to open the fault clocks, and time for that. */
static void warm_up(void)
{
    with_scratch(12 * MB);
    work(0.02);
    rest(0.05);
}

/* MEGABYTES SECONDS: the peak comes and goes before the work. */
DEFINE_SCENARIO(spike)
{
    with_scratch(number(arguments[0]) * MB);
    work(strtod(arguments[1], NULL));
}

/* MEGABYTES SECONDS: many arrays, one after another. */
DEFINE_SCENARIO(fill)
{
    warm_up();
    for (size_t i = 0; i < number(arguments[0]) / 4; i++)
        set_up(4 * MB);
    work(strtod(arguments[1], NULL));
}

/* STEPS: one array, allocated at the start and written bit by bit. */
DEFINE_SCENARIO(results)
{
    size_t steps = number(arguments[0]);
    kept = malloc(steps * 2 * MB);
    for (size_t step = 0; step < steps; step++) {
        flux(kept + step * 2 * MB, 2 * MB);
        work(0.005);
    }
}

/* STEPS [frees|dies] */
DEFINE_SCENARIO(leak)
{
    bool frees = arguments[1] && strcmp(arguments[1], "frees") == 0;
    set_up(48 * MB);
    for (size_t step = 0; step < number(arguments[0]); step++) {
        remember(2 * MB, frees);
        work(0.005);
    }
    if (arguments[1] && !frees)
        raise(SIGKILL); /* dies */
}

/* STEPS: the scratch array sets each new peak. */
DEFINE_SCENARIO(leak_below_scratch)
{
    for (size_t step = 0; step < number(arguments[0]); step++) {
        remember(4 * MB, false);
        with_scratch(36 * MB);
    }
}

/* STEPS: the kernel touches the blocks. */
DEFINE_SCENARIO(leak_by_reading)
{
    int file = open("/dev/zero", O_RDONLY);
    for (size_t step = 0; step < number(arguments[0]); step++) {
        load(file, 4 * MB);
        work(0.005);
    }
}

/* STEPS [once] */
DEFINE_SCENARIO(churn)
{
    kept = malloc(36 * MB);
    for (size_t step = 0; step < number(arguments[0]); step++) {
        if (arguments[1])
            flux(kept, 36 * MB);
        else
            with_scratch(36 * MB);
        work(0.01);
    }
}

/* STEPS [once]: without malloc. */
DEFINE_SCENARIO(remap)
{
    size_t size = 16 * MB;
    char *scratch = NULL;
    for (size_t step = 0; step < number(arguments[0]); step++) {
        if (!scratch)
            scratch = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        flux(scratch, size);
        work(0.005);
        if (!arguments[1] && munmap(scratch, size) == 0)
            scratch = NULL;
    }
}

static void *churn_large_blocks(void *steps)
{
    for (size_t step = 0; step < number(steps); step++)
        with_scratch(72 * MB);
    return NULL;
}

/* STEPS */
DEFINE_SCENARIO(churn_on_thread)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, churn_large_blocks, arguments[0]) == 0);
    pthread_join(thread, NULL);
}

/* SECONDS between a failed allocation and the use of its result; "-" for no allocation. */
DEFINE_SCENARIO(null)
{
    volatile size_t absurd = SIZE_MAX / 4;
    work(0.05);
    errno = 0;
    if (*arguments[0] != '-') {
        kept = malloc(absurd);
        work(strtod(arguments[0], NULL));
    }
    kept[8] = 1; /* null */
}

DEFINE_SCENARIO(gives_up)
{
    volatile size_t absurd = SIZE_MAX / 4;
    kept = malloc(absurd);
    if (!kept)
        abort();
}

SCENARIOS(SCENARIO(spike), SCENARIO(fill), SCENARIO(results), SCENARIO(leak),
          SCENARIO(leak_below_scratch), SCENARIO(leak_by_reading), SCENARIO(churn), SCENARIO(remap),
          SCENARIO(churn_on_thread), SCENARIO(null), SCENARIO(gives_up))
