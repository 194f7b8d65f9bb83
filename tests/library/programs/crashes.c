/* Usage: crashes HOW ACTION [DEBUGGER...] */
#include <heddle/crash.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;

static __attribute__((noinline)) void *store(void *unused)
{
    *nowhere = 1; /* the faulty line */
    return unused;
}

static __attribute__((noinline)) int recurse(int depth)
{
    volatile int frame[64] = {depth};
    return nowhere ? 0 : recurse(depth + 1) + frame[0];
}

static void *overflow(void *unused)
{
    heddle_crash_prepare_thread();
    return recurse(0) ? unused : NULL;
}

static __attribute__((noinline)) void free_twice(void)
{
    void *volatile block = malloc(5000), *volatile fence = malloc(5000);
    free(block);
    free(block);
    free(fence);
}

static void own_handler(int signal)
{
    _exit(signal + 30);
}

static void lose_reader(void)
{
    int ends[2];
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0]) != 0)
        exit(1);
}

static void abort_while_suspended(void)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &all, NULL);
    raise(SIGABRT);
    sigsuspend(&none);
}

static void run_threads(int count, void *(*routine)(void *))
{
    pthread_t thread;
    while (count--)
        pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    if (strcmp(how, "handled") == 0)
        signal(SIGSEGV, own_handler);
    int error = heddle_crash_install(HEDDLE_CRASH_PRINT, NULL);
    if (!error)
        error = heddle_crash_install(atoi(argv[2]), argc > 3 ? (const char **)argv + 3 : NULL);
    if (error)
        return error;
    if (strcmp(how, "unread") == 0)
        lose_reader();
    if (strcmp(how, "overflow") == 0)
        run_threads(1, overflow);
    else if (strcmp(how, "together") == 0)
        run_threads(4, store);
    else if (strcmp(how, "heap") == 0)
        free_twice();
    else if (strcmp(how, "suspended") == 0)
        abort_while_suspended();
    else if (strcmp(how, "raise") == 0)
        raise(SIGFPE);
    else
        store(NULL);
    return 0;
}
