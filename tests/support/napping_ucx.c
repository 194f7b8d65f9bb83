/* Debian's MPICH polls UCX without a pause and has no setting for that, so its waiting ranks take
 * the processors from those that work. Linked before UCX, this naps now and then if TEST_MPICH_NAPS
 * is set. The call to UCX is a tail call, and so leaves no frame. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define POLLS_BETWEEN_NAPS 200
#define NAP_NS 300000

static unsigned (*next_progress)(void *worker);
static int naps;

__attribute__((constructor)) static void start(void)
{
    *(void **)&next_progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    naps = getenv("TEST_MPICH_NAPS") != NULL;
}

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned polls;
    if (naps && ++polls % POLLS_BETWEEN_NAPS == 0)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    return next_progress(worker);
}
