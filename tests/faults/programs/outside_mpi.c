/* Hangs in the way that its first argument names. With a second argument it is the correct twin. */
#include "support/scenario.h"
#include "support/work.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_twin;
static char block[1 << 20];

KEPT static void say(void)
{
#pragma omp critical(io) /* inner section */
    block[0]++;
}

KEPT static void section(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical(io)
        if (!is_twin)
            say();
        say();
    }
}

KEPT static void openmp_locks(void)
{
    omp_lock_t locks[2];
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
        int own = omp_get_thread_num();
        omp_set_lock(&locks[own]);
#pragma omp barrier
        if (is_twin)
            omp_unset_lock(&locks[own]);
        omp_set_lock(&locks[!own]); /* second OpenMP lock */
        omp_unset_lock(&locks[!own]);
    }
}

/* The twin's second thread releases the lock, after longer than the limit. */
KEPT static void semaphore(void)
{
    static pthread_spinlock_t lock;
    pthread_spin_init(&lock, 0);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        pthread_spin_lock(&lock);
        pthread_spin_lock(&lock); /* semaphore */
    } else if (is_twin) {
        work(1);
        pthread_spin_unlock(&lock);
    }
}

/* The twin's holder works for longer than the limit, while the other thread spins. */
KEPT static void spin_locks(void)
{
    pthread_spinlock_t locks[2];
    pthread_spin_init(&locks[0], 0);
    pthread_spin_init(&locks[1], 0);
#pragma omp parallel num_threads(2)
    {
        int own = omp_get_thread_num();
        pthread_spin_lock(&locks[own]);
#pragma omp barrier
        if (is_twin && own == 0)
            work(0.6);
        else
            pthread_spin_lock(&locks[!own]); /* second spin lock */
        pthread_spin_unlock(&locks[own]);
    }
}

KEPT static void rwlock(void)
{
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_rwlock_rdlock(&lock);
    if (is_twin)
        pthread_rwlock_unlock(&lock);
    pthread_rwlock_wrlock(&lock); /* upgrade */
}

KEPT static void in_parallel(void)
{
#pragma omp parallel num_threads(2)
    block[omp_get_thread_num()]++;
}

KEPT static void fork_after_openmp(void)
{
    if (!is_twin)
        in_parallel();
    if (fork() == 0) { /* fork after OpenMP */
        in_parallel();
        _exit(0);
    }
    wait(NULL);
}

KEPT static void fork_with_a_held_mutex(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1 && !is_twin)
        pthread_mutex_lock(&lock);
    if (fork() == 0) { /* fork with a mutex */
        pthread_mutex_lock(&lock);
        _exit(0);
    }
    wait(NULL);
}

KEPT static void fifo(void)
{
    mkfifo("feed", 0600);
    close(open("feed", is_twin ? O_RDWR : O_RDONLY)); /* open FIFO */
}

KEPT static void full_pipe(void)
{
    int ends[2];
    EXPECT(pipe(ends) == 0);
    if (fork() == 0)
        _exit(write(ends[1], block, sizeof block) < 0); /* write pipe */
    close(ends[1]);
    while (is_twin && read(ends[0], block, sizeof block) > 0)
        continue;
    wait(NULL);
}

KEPT static void unclosed_pipe(void)
{
    int ends[2];
    EXPECT(pipe(ends) == 0);
    if (is_twin)
        close(ends[1]);
    EXPECT(read(ends[0], block, 1) == 0); /* read pipe */
}

KEPT static void file_lock(void)
{
    flock(open("table", O_RDWR | O_CREAT, 0600), is_twin ? LOCK_SH : LOCK_EX);
    if (fork() == 0) {
        closefrom(3);
        _exit(flock(open("table", O_RDWR), LOCK_SH)); /* lock file */
    }
    wait(NULL);
}

KEPT static void await_answer(int own, int other)
{
    if (fork() == 0) {
        close(other);
        _exit(recv(own, block, 1, 0) != 1); /* receive */
    }
    close(own);
    if (is_twin)
        send(other, block, 1, 0);
    wait(NULL);
}

KEPT static void unix_socket(void)
{
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    await_answer(ends[0], ends[1]);
}

KEPT static void tcp_socket(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    getsockname(listener, (struct sockaddr *)&address, &size);
    EXPECT(connect(client, (struct sockaddr *)&address, size) == 0);
    await_answer(client, accept(listener, NULL, NULL));
}

KEPT static void input(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1 && !is_twin)
        getchar(); /* read input */
}

int main(int count, char **words)
{
#define WAY(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*hang)(void);
    } ways[] = {WAY(section),   WAY(openmp_locks),      WAY(spin_locks),
                WAY(rwlock),    WAY(fork_after_openmp), WAY(fork_with_a_held_mutex),
                WAY(fifo),      WAY(full_pipe),         WAY(unclosed_pipe),
                WAY(file_lock), WAY(unix_socket),       WAY(tcp_socket),
                WAY(input),     WAY(semaphore)};
    is_twin = count > 2;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(words[1], ways[i].name) == 0)
            ways[i].hang();
    }
}
