/* A hardware counter's signal may find the thread inside a call. A timer stands in for it here. */
#include "core/os/linux/restart.h"

#include <errno.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include <cmocka.h>

#define SKIPPED 77

static volatile sig_atomic_t has_company, undone;

static void on_counter(int signal, __attribute__((unused)) siginfo_t *info, void *context)
{
    if (has_company)
        raise(SIGUSR1);
    undone += hd_context_undo_interruption(signal, context);
    if (undone)
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void on_programs_own(__attribute__((unused)) int signal)
{
}

/* It repeats, in case one comes before the call. */
static void signal_soon(void)
{
    struct sigaction counter = {.sa_sigaction = on_counter, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&counter.sa_mask);
    sigaction(SIGALRM, &counter, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_programs_own}, NULL);
    undone = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
}

static void a_wait_goes_on(__attribute__((unused)) void **state)
{
    signal_soon();
    assert_int_equal(poll(NULL, 0, 200), 0);
    assert_int_equal(undone, 1);
    signal_soon();
    assert_int_equal(nanosleep(&(struct timespec){0, 200000000}, NULL), 0);
    assert_int_equal(undone, 1);
}

static void the_programs_own_signal_still_ends_it(__attribute__((unused)) void **state)
{
    has_company = 1;
    signal_soon();
    int result = poll(NULL, 0, 5000), cause = errno;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_int_equal(result, -1);
    assert_int_equal(cause, EINTR);
}

int main(void)
{
#ifdef __x86_64__
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_wait_goes_on),
                                       cmocka_unit_test(the_programs_own_signal_still_ends_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
#else
    print_message("needs x86-64, where a call's arguments outlast it\n");
    return SKIPPED;
#endif
}
