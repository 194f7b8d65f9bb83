/* A child sleeps in a call, and wakes to find a tick pending before its own SIGALRM. That takes a
 * rare coincidence, so the parent stops it and sends both. Prints how each call ended. */
#define _GNU_SOURCE
#include "support/scenario.h"
#include "support/work.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK_OF_TIMER 0x68646c65
#define LINE_BYTES 256

static volatile sig_atomic_t alarmed, nudged;
static sigset_t none;
static int ends[2];

static void note(int signal)
{
    *(signal == SIGALRM ? &alarmed : &nudged) = 1;
}

static long in_read(void)
{
    char byte;
    return pipe(ends) == 0 ? read(ends[0], &byte, 1) : 0;
}

static long in_recv(void)
{
    char byte;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? recv(ends[0], &byte, 1, 0) : 0;
}

static long in_splice(void)
{
    return pipe(ends) == 0 ? splice(ends[0], NULL, open("/dev/null", O_WRONLY), NULL, 1, 0) : 0;
}

static long in_tee(void)
{
    int copy[2];
    return pipe(ends) == 0 && pipe(copy) == 0 ? tee(ends[0], copy[1], 1, 0) : 0;
}

static long in_vmsplice(void)
{
    char byte;
    return pipe(ends) == 0 ? vmsplice(ends[0], &(struct iovec){&byte, 1}, 1, 0) : 0;
}

/* The first call fills the pipe. */
static long in_sendfile(void)
{
    int file = open("large", O_RDWR | O_CREAT, 0600);
    EXPECT(ftruncate(file, 1 << 24) == 0 && pipe(ends) == 0);
    return sendfile(ends[1], file, NULL, 1 << 24) > 0 ? sendfile(ends[1], file, NULL, 1) : 0;
}

static long in_open(void)
{
    unlink("fifo");
    return mkfifo("fifo", 0600) == 0 ? open("fifo", O_RDONLY) : 0;
}

static long in_flock(void)
{
    int held = open("lock", O_RDWR | O_CREAT, 0600), wanted = open("lock", O_RDWR);
    return flock(held, LOCK_EX) == 0 ? flock(wanted, LOCK_EX) : 0;
}

static long in_semaphore(void)
{
    sem_t semaphore;
    return sem_init(&semaphore, 0, 0) == 0 ? sem_wait(&semaphore) : 0;
}

static long in_wait(void)
{
    EXPECT(pipe(ends) == 0);
    if (fork() == 0) {
        char byte;
        close(ends[1]);
        _exit((int)read(ends[0], &byte, 1));
    }
    return wait(NULL);
}

static long in_sigsuspend(void)
{
    return sigsuspend(&none);
}

static long in_ppoll(void)
{
    return ppoll(NULL, 0, NULL, &none);
}

static long in_pselect(void)
{
    return pselect(0, NULL, NULL, NULL, NULL, &none);
}

static long in_epoll(void)
{
    return epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &none);
}

typedef struct {
    const char *name;
    long number, (*call)(void);
} sleeper;

static const sleeper plain[] = {{"read", SYS_read, in_read},
                                {"recv", SYS_recvfrom, in_recv},
                                {"splice", SYS_splice, in_splice},
                                {"tee", SYS_tee, in_tee},
                                {"vmsplice", SYS_vmsplice, in_vmsplice},
                                {"sendfile", SYS_sendfile, in_sendfile},
                                {"open", SYS_openat, in_open},
                                {"flock", SYS_flock, in_flock},
                                {"semaphore", SYS_futex, in_semaphore},
                                {"wait", SYS_wait4, in_wait},
                                {0}};
static const sleeper masking[] = {{"sigsuspend", SYS_rt_sigsuspend, in_sigsuspend},
                                  {"ppoll", SYS_ppoll, in_ppoll},
                                  {"pselect", SYS_pselect6, in_pselect},
                                  {"epoll", SYS_epoll_pwait, in_epoll},
                                  {0}};

static void sleep_in(const sleeper *way, int flags, int blocks_alarm)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note, .sa_flags = flags}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note}, NULL);
    sigset_t only_alarm = none;
    sigaddset(&only_alarm, SIGALRM);
    sigprocmask(blocks_alarm ? SIG_BLOCK : SIG_UNBLOCK, &only_alarm, NULL);
    raise(SIGSTOP);
    int was_interrupted = way->call() == -1 && errno == EINTR;
    const char *ending = !was_interrupted ? "failed"
                         : !alarmed       ? "unhandled"
                         : nudged         ? "restarted"
                                          : "interrupted";
    dprintf(STDOUT_FILENO, "%s %s\n", way->name, ending);
    _exit(0);
}

static void read_proc(pid_t pid, const char *name, char line[LINE_BYTES])
{
    snprintf(line, LINE_BYTES, "/proc/%d/%s", pid, name);
    int file = open(line, O_RDONLY);
    ssize_t length = read(file, line, LINE_BYTES - 1);
    line[length > 0 ? length : 0] = '\0';
    close(file);
}

/* A wait for the disk has another state. */
static int sleeps_in(pid_t pid, long number)
{
    char before[LINE_BYTES], state[LINE_BYTES], after[LINE_BYTES], *rest;
    read_proc(pid, "syscall", before);
    read_proc(pid, "stat", state);
    read_proc(pid, "syscall", after);
    return strtol(before, &rest, 10) == number && rest > before && strstr(state, ") S ") &&
           strcmp(before, after) == 0;
}

static void wake(const sleeper *way, int flags, int blocks_alarm)
{
    pid_t child = fork();
    if (child == 0)
        sleep_in(way, flags, blocks_alarm);
    EXPECT(waitpid(child, NULL, WUNTRACED) == child && kill(child, SIGCONT) == 0);
    while (!sleeps_in(child, way->number))
        rest(0.001);
    EXPECT(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
    siginfo_t tick = {.si_signo = SIGURG, .si_code = SI_TIMER};
    tick.si_value.sival_int = MARK_OF_TIMER;
    EXPECT(syscall(SYS_rt_tgsigqueueinfo, child, child, SIGURG, &tick) == 0);
    EXPECT(kill(child, SIGALRM) == 0 && kill(child, SIGCONT) == 0);
    while (waitpid(child, NULL, WNOHANG) == 0) {
        if (sleeps_in(child, way->number))
            kill(child, SIGUSR1);
        rest(0.001);
    }
}

static void wake_all(const sleeper *ways, int flags, int blocks_alarm)
{
    sigemptyset(&none);
    for (; ways->name; ways++)
        wake(ways, flags, blocks_alarm);
}

DEFINE_SCENARIO(interrupts)
{
    wake_all(plain, 0, 0);
}

DEFINE_SCENARIO(restarts)
{
    wake_all(plain, SA_RESTART, 0);
}

DEFINE_SCENARIO(unblocks)
{
    wake_all(masking, 0, 1);
}

SCENARIOS(SCENARIO(interrupts), SCENARIO(restarts), SCENARIO(unblocks))
