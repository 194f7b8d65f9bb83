/* Handlers that need a megabyte of stack, which their thread has. They run long enough for ticks to
 * land on them, and the interrupted code goes on with its registers. */
#define _GNU_SOURCE
#include "support/scenario.h"
#include "support/work.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#define PAGE 4096

static volatile char *page;
static sigjmp_buf escape;
static volatile sig_atomic_t escapes;

KEPT static void dig(void)
{
    volatile char room[1 << 20];
    for (size_t at = sizeof room; at > 0; at -= PAGE)
        room[at - 1] = 1;
    work(0.05);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    dig();
    EXPECT(info->si_signo == signal && (signal != SIGSEGV || info->si_addr == page));
    if (escapes)
        siglongjmp(escape, 1);
    mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE);
}

static void *meet_faults(void *unused)
{
    static volatile double factor = 1.5;
    escapes = 0;
    mprotect((void *)page, PAGE, PROT_NONE);
    double before = factor * 3;
    *page = 1;
    EXPECT(before * factor == 6.75 && *page == 1);
    raise(SIGURG);
    escapes = 1;
    mprotect((void *)page, PAGE, PROT_NONE);
    if (!sigsetjmp(escape, 1))
        *page = 2;
    return unused;
}

int main(void)
{
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGURG, &action, NULL);
    meet_faults(NULL);
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, meet_faults, NULL) == 0);
    return pthread_join(thread, NULL);
}
