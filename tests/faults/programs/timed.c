/* Waits with no limit of their own. Most are ended by a timer; the last few never end. */
#define _GNU_SOURCE
#include "support/scenario.h"

#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define FAR_SECONDS 1000

static const struct itimerspec soon = {.it_value.tv_sec = 2};
static sem_t posted;

static void post(int signal)
{
    (void)signal;
    sem_post(&posted);
}

static void post_from_thread(union sigval value)
{
    post(value.sival_int);
}

static void handle(int signal)
{
    sem_init(&posted, 0, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = post}, NULL);
}

static sigset_t block(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return set;
}

static void start_timer(clockid_t clock, struct sigevent event)
{
    timer_t timer;
    EXPECT(timer_create(clock, &event, &timer) == 0 && timer_settime(timer, 0, &soon, NULL) == 0);
}

static int timer_file(void)
{
    int file = timerfd_create(CLOCK_MONOTONIC, 0);
    EXPECT(timerfd_settime(file, 0, &soon, NULL) == 0);
    return file;
}

static void read_for_ever(void)
{
    int ends[2];
    EXPECT(pipe(ends) == 0 && read(ends[0], ends, 1) < 0);
}

DEFINE_SCENARIO(alarm_pause)
{
    handle(SIGALRM);
    alarm(2);
    pause();
}

DEFINE_SCENARIO(fatal_alarm_pause)
{
    alarm(2);
    pause();
}

DEFINE_SCENARIO(alarm_read)
{
    handle(SIGALRM);
    alarm(2);
    read_for_ever();
}

DEFINE_SCENARIO(itimer_suspend)
{
    sigset_t none;
    sigemptyset(&none);
    handle(SIGALRM);
    block(SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = 2}, NULL);
    sigsuspend(&none);
}

DEFINE_SCENARIO(timer_sigwait)
{
    sigset_t set = block(SIGRTMIN);
    start_timer(CLOCK_MONOTONIC, (struct sigevent){.sigev_signo = SIGRTMIN});
    sigwait(&set, &(int){0});
}

DEFINE_SCENARIO(timer_semaphore)
{
    handle(SIGUSR1);
    start_timer(CLOCK_REALTIME, (struct sigevent){.sigev_signo = SIGUSR1});
    sem_wait(&posted);
}

DEFINE_SCENARIO(timer_thread)
{
    sem_init(&posted, 0, 0);
    start_timer(CLOCK_MONOTONIC, (struct sigevent){.sigev_notify = SIGEV_THREAD,
                                                   .sigev_notify_function = post_from_thread});
    sem_wait(&posted);
}

DEFINE_SCENARIO(alarm_signalfd)
{
    struct signalfd_siginfo info;
    sigset_t set = block(SIGALRM);
    alarm(2);
    EXPECT(read(signalfd(-1, &set, 0), &info, sizeof info) > 0);
}

DEFINE_SCENARIO(timerfd_read)
{
    EXPECT(read(timer_file(), &(uint64_t){0}, sizeof(uint64_t)) > 0);
}

DEFINE_SCENARIO(timerfd_poll)
{
    poll(&(struct pollfd){timer_file(), POLLIN, 0}, 1, -1);
}

DEFINE_SCENARIO(timerfd_select)
{
    fd_set set;
    int file = timer_file();
    FD_ZERO(&set);
    FD_SET(file, &set);
    select(file + 1, &set, NULL, NULL, NULL);
}

DEFINE_SCENARIO(timerfd_epoll)
{
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0);
    epoll_ctl(set, EPOLL_CTL_ADD, timer_file(), &event);
    epoll_wait(set, &event, 1, -1);
}

DEFINE_SCENARIO(no_timer)
{
    handle(SIGALRM);
    pause();
}

DEFINE_SCENARIO(blocked_alarm)
{
    handle(SIGALRM);
    block(SIGALRM);
    alarm(FAR_SECONDS);
    pause();
}

DEFINE_SCENARIO(watchdog)
{
    alarm(FAR_SECONDS);
    read_for_ever();
}

DEFINE_SCENARIO(handled_watchdog)
{
    handle(SIGALRM);
    alarm(FAR_SECONDS);
    read_for_ever();
}

DEFINE_SCENARIO(processor_timer)
{
    handle(SIGUSR1);
    start_timer(CLOCK_PROCESS_CPUTIME_ID, (struct sigevent){.sigev_signo = SIGUSR1});
    pause();
}

DEFINE_SCENARIO(other_timerfd)
{
    timerfd_settime(timer_file(), 0, &(struct itimerspec){.it_value.tv_sec = FAR_SECONDS}, NULL);
    EXPECT(read(timerfd_create(CLOCK_MONOTONIC, 0), &(uint64_t){0}, sizeof(uint64_t)) > 0);
}

SCENARIOS(SCENARIO(alarm_pause), SCENARIO(fatal_alarm_pause), SCENARIO(alarm_read),
          SCENARIO(itimer_suspend), SCENARIO(timer_sigwait), SCENARIO(timer_semaphore),
          SCENARIO(timer_thread), SCENARIO(alarm_signalfd), SCENARIO(timerfd_read),
          SCENARIO(timerfd_poll), SCENARIO(timerfd_select), SCENARIO(timerfd_epoll),
          SCENARIO(no_timer), SCENARIO(blocked_alarm), SCENARIO(watchdog),
          SCENARIO(handled_watchdog), SCENARIO(processor_timer), SCENARIO(other_timerfd))
