#include "host/attach/read/capture.h"
#include "host/attach/read/process.h"
#include "support/unit.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_child(bool unstoppable)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (unstoppable && syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;)
        pause();
}

static void end_child(pid_t child)
{
    int status;
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
}

UNIT_TEST(a_thread_that_never_stops_is_let_go_and_delays_no_other)
{
    pid_t stuck = start_child(true), plain = start_child(false);
    while (hd_process_state(stuck) != 'D')
        g_usleep(1000);
    g_autoptr(hd_target) stuck_target = hd_target_open(stuck, NULL);
    g_autoptr(hd_target) plain_target = hd_target_open(plain, NULL);
    hd_capture first = {.target = stuck_target, .thread = stuck};
    hd_capture second = {.target = plain_target, .thread = plain};
    g_autoptr(GPtrArray) captures = g_ptr_array_new();
    g_ptr_array_add(captures, &first);
    g_ptr_array_add(captures, &second);

    hd_capture_by_stopping(captures);
    assert_int_equal(first.refusal, ETIMEDOUT);
    assert_true(second.taken && second.stack_size > 0);
    /* The kernel releases it a moment after the tracing thread can be joined. */
    for (int wait = 0; wait < 10000 && hd_process_number(stuck, "TracerPid") != 0; wait++)
        g_usleep(1000);
    assert_int_equal(hd_process_number(stuck, "TracerPid"), 0);

    hd_capture_clear(&second);
    end_child(stuck);
    end_child(plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_never_stops_is_let_go_and_delays_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
