/* OpenMP's constructs on two threads, with known paths and waits. The argument names the case. */
#include "spin.h"

#include <assert.h>
#include <heddle/heddle.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define PRAGMA(text) _Pragma(#text)
/* NOLINTBEGIN(bugprone-macro-parentheses): clauses are not expressions */
#define LOOP(name, clauses)              \
    FRAME static void name(void)         \
    {                                    \
        PRAGMA(omp parallel for clauses) \
        for (int i = 0; i < 40; i++)     \
            leaf(0.002);                 \
        STAY();                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

LOOP(static_loop, schedule(static))
LOOP(dynamic_loop, schedule(dynamic))
LOOP(monotonic_loop, schedule(monotonic : dynamic))
LOOP(guided_loop, schedule(guided))
LOOP(runtime_loop, schedule(runtime))

FRAME static void sections(void)
{
#pragma omp parallel sections
    {
#pragma omp section
        leaf(0.04);
#pragma omp section
        leaf(0.04);
    }
    STAY();
}

FRAME static void inner(void)
{
#pragma omp parallel num_threads(2)
    leaf(0.03);
    STAY();
}

FRAME static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel
    {
        inner();
        STAY();
    }
    omp_set_max_active_levels(1);
}

FRAME static void reductions(void)
{
    int sum = 0;
#pragma omp parallel reduction(task, + : sum)
#pragma omp single
    for (int i = 1; i <= 40; i++) {
#pragma omp task in_reduction(+ : sum)
        {
            leaf(0.002);
            sum += i;
        }
    }
    assert(sum == 820);
}

FRAME static void task_loop(void)
{
    long sum = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(2) reduction(+ : sum)
    for (long i = 1; i <= 40; i++) {
        leaf(0.002);
        sum += i;
    }
    assert(sum == 820);
}

FRAME static void loops(void)
{
    heddle_region_begin("phase");
    static_loop();
    dynamic_loop();
    monotonic_loop();
    guided_loop();
    runtime_loop();
    sections();
    nested();
    reductions();
    task_loop();
    heddle_region_end();
}

#ifndef TIED
#define TIED
#endif

FRAME static void divide(int depth, double seconds)
{
    if (depth == 0) {
        if (seconds > 0)
            leaf(seconds);
    } else {
#pragma omp task TIED
        {
            divide(depth - 1, seconds);
            STAY();
        }
#pragma omp task TIED
        {
            divide(depth - 1, seconds);
            STAY();
        }
#pragma omp taskwait
    }
    STAY();
}

FRAME static void tasks(int depth, double seconds)
{
#pragma omp parallel
#pragma omp single
    divide(depth, seconds);
    STAY();
}

FRAME static void contend(int with_lock)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    static _Atomic int taken;
#pragma omp parallel
    {
        int holds = omp_get_thread_num() == 0;
        while (!holds && !taken)
            continue;
        if (with_lock) {
            if (!omp_test_lock(&lock))
                omp_set_lock(&lock);
            taken = 1;
            holds ? hold_long(0.4) : brief(0.001);
            omp_unset_lock(&lock);
        } else {
#pragma omp critical
            {
                taken = 1;
                holds ? hold_long(0.4) : brief(0.001);
            }
        }
    }
}

/* Too short for any one sample to see both a wait and its cause. */
FRAME static void fine_grained(void)
{
    for (double end = now() + 0.5; now() < end;) {
        serial(200e-6);
#pragma omp parallel
        leaf(200e-6);
    }
}

/* Arguments of every shape must reach a task unchanged. */
static void check_arguments(int length)
{
    _Alignas(128) int aligned = 7;
    struct {
        int values[300];
    } large = {.values[299] = 5};
    int sum = 0, order = 0;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task firstprivate(aligned, length) shared(sum) depend(out : order)
        sum += aligned + length;
#pragma omp task firstprivate(large) shared(sum) depend(inout : order)
        sum *= large.values[299];
#pragma omp taskwait
        omp_event_handle_t event;
#pragma omp task detach(event) shared(sum)
        {
            sum++;
            omp_fulfill_event(event);
        }
#pragma omp taskwait
#pragma omp taskloop firstprivate(large) shared(sum)
        for (unsigned long long i = 0; i < (unsigned long long)length; i++) {
#pragma omp atomic
            sum += large.values[299] * (int)i;
        }
    }
    assert(sum == (7 + length) * 5 + 1 + 5 * length * (length - 1) / 2);
}

/* Each task makes the next, so that the chain of makers is as long as the run. */
static void chain(int left)
{
    if (left > 0) {
#pragma omp task
        chain(left - 1);
    }
}

FRAME static void print_growth(int length)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
#pragma omp parallel
#pragma omp single
    chain(length);
    tasks(17, 0);
    getrusage(RUSAGE_SELF, &after);
    printf("%ld\n", after.ru_maxrss - before.ru_maxrss);
}

/* What GCC made of a region before 4.9. */
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

FRAME static void old_body(__attribute__((unused)) void *data)
{
    leaf(0.04);
    STAY();
}

FRAME static void old_region(void)
{
    GOMP_parallel_start(old_body, NULL, 2);
    old_body(NULL);
    GOMP_parallel_end();
    STAY();
}

int main(int count, char **arguments)
{
    const char *wanted = arguments[1];
    omp_set_num_threads(2);
#pragma omp parallel
    brief(0.001);
    if (strcmp(wanted, "loops") == 0)
        loops();
    else if (strcmp(wanted, "tasks") == 0)
        tasks(count > 2 ? atoi(arguments[2]) : 8, count > 2 ? 0 : 0.002);
    else if (strcmp(wanted, "serial") == 0)
        serial(0.5);
    else if (strcmp(wanted, "sleep") == 0)
        serial_sleep(0.5);
    else if (strcmp(wanted, "growth") == 0)
        print_growth(300000);
    else if (strcmp(wanted, "old") == 0)
        old_region();
    else if (strcmp(wanted, "fine") == 0)
        fine_grained();
    else if (strcmp(wanted, "arguments") == 0)
        check_arguments(10);
    else
        contend(strcmp(wanted, "lock") == 0);
#pragma omp parallel
    brief(0.001);
    return 0;
}
