/* Debian's MPIs poll without a pause and have no setting that makes them sleep, so ranks that wait
 * take the processors from those that work. Linked before the MPI, this makes its polling nap now
 * and then if TEST_MPI_NAPS is set. The polls are tail calls, and so leave no frame. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The function with which the MPI polls. It has at most one argument and one result. */
#ifndef POLL
#define POLL opal_progress
#endif
#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

#define POLLS_BETWEEN_NAPS 100
#define NAP_NS 400000

static unsigned (*next_poll)(void *context);
static int naps;

__attribute__((constructor)) static void start(void)
{
    *(void **)&next_poll = dlsym(RTLD_NEXT, NAME_OF(POLL));
    naps = getenv("TEST_MPI_NAPS") != NULL;
}

unsigned POLL(void *context)
{
    static _Thread_local unsigned polls;
    if (naps && ++polls % POLLS_BETWEEN_NAPS == 0)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return next_poll(context);
}
