/* Shares one processor among its threads, or with a rival process, and prints when each function
 * began and ended. */
#define _GNU_SOURCE
#include "support/scenario.h"
#include "support/work.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMED(function, ...)                                                    \
    do {                                                                        \
        double start = wall_seconds();                                          \
        function(__VA_ARGS__);                                                  \
        printf("%s %f %f\n", #function, start - began, wall_seconds() - began); \
    } while (0)

static double began;
static pthread_barrier_t barrier;

static void keep_to_one_processor(void)
{
    began = wall_seconds();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
}

/* A bare clone, so that the rival is not measured. It ends with this process. */
static void start_rival(void)
{
    keep_to_one_processor();
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    work(20);
    syscall(SYS_exit_group, 0);
}

#define PHASE(name)                         \
    KEPT static void name(int steps)        \
    {                                       \
        for (int i = 0; i < steps; i++) {   \
            work(0.005);                    \
            pthread_barrier_wait(&barrier); \
        }                                   \
    }
PHASE(first)
PHASE(last)

static void *partner(void *unused)
{
    first(120);
    last(30);
    return unused;
}

DEFINE_SCENARIO(team)
{
    keep_to_one_processor();
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread;
    pthread_create(&thread, NULL, partner, NULL);
    TIMED(first, 120);
    TIMED(last, 30);
    pthread_join(thread, NULL);
}

KEPT static void compute(double seconds)
{
    work(seconds);
}

KEPT static void doze(double seconds)
{
    rest(seconds);
}

KEPT static void finish(double seconds)
{
    work(seconds);
}

DEFINE_SCENARIO(naps)
{
    start_rival();
    for (int round = 0; round < 100; round++) {
        TIMED(compute, 0.006);
        TIMED(doze, 0.0002);
    }
    TIMED(doze, 0.2);
    TIMED(finish, 0.15);
}

KEPT static void give_way(double seconds, int directly)
{
    for (double end = wall_seconds() + seconds; wall_seconds() < end;) {
        if (directly)
            syscall(SYS_sched_yield);
        else
            sched_yield();
    }
}

DEFINE_SCENARIO(yields)
{
    start_rival();
    int directly = arguments[0] != NULL, rounds = directly ? 2 : 20;
    for (int round = 0; round < rounds; round++) {
        TIMED(give_way, 0.6 / rounds, directly);
        TIMED(compute, 0.2 / rounds);
    }
}

KEPT static void stand_still(double seconds)
{
    pid_t parent = getpid(), child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        syscall(SYS_kill, parent, SIGSTOP);
        rest(seconds);
        syscall(SYS_kill, parent, SIGCONT);
        syscall(SYS_exit_group, 0);
    }
    waitpid(child, NULL, 0);
}

DEFINE_SCENARIO(stopped)
{
    began = wall_seconds();
    TIMED(compute, 0.1);
    TIMED(stand_still, 0.5);
    TIMED(finish, 0.2);
    for (int round = 0; round < 30; round++)
        TIMED(doze, 0.01);
}

KEPT static void *equal_part(void *unused)
{
    work(0.3);
    return unused;
}

/* Only the first thread shares its processor with the rival. */
DEFINE_SCENARIO(equal_work)
{
    pthread_t thread;
    pthread_create(&thread, NULL, equal_part, NULL);
    start_rival();
    equal_part(NULL);
    pthread_join(thread, NULL);
}

SCENARIOS(SCENARIO(equal_work), SCENARIO(team), SCENARIO(naps), SCENARIO(yields), SCENARIO(stopped))
