#include "host/run/own_stack.h"

#include "core/os/resource_limit.h"
#include "host/run/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The usual limit, which macOS rounds down a little. */
#define STACK_BYTES (8 << 20)
#define ENOUGH_BYTES (STACK_BYTES - (64 << 10))

typedef struct {
    int (*run)(int argc, char **argv);
    int argc;
    char **argv;
    sigset_t mask;
} call;

static void *run_and_exit(void *argument)
{
    const call *wanted = argument;
    pthread_sigmask(SIG_SETMASK, &wanted->mask, NULL);
    exit(wanted->run(wanted->argc, wanted->argv));
}

int hd_run_on_own_stack(int (*run)(int argc, char **argv), int argc, char **argv)
{
    hd_set_thread_stack_size(STACK_BYTES);
    if (hd_os_limit(RLIMIT_STACK) >= ENOUGH_BYTES)
        return run(argc, argv);
    call wanted = {.run = run, .argc = argc, .argv = argv};
    /* Every signal must go to the thread that does the work. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &wanted.mask);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run_and_exit, &wanted) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &wanted.mask, NULL);
    return run(argc, argv);
}
