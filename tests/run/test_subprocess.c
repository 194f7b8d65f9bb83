#include "host/util/subprocess.h"
#include "support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static char *output_of(const char *script, hd_subprocess_plan plan)
{
    plan.streams[0] = plan.streams[2] = HD_STREAM_NULL;
    plan.streams[1] = HD_STREAM_PIPE;
    hd_subprocess child;
    assert_true(hd_subprocess_start((char **)(const char *[]){"sh", "-c", script, NULL}, &plan,
                                    &child, NULL));
    assert_int_equal(fcntl(child.pipes[1], F_GETFD), FD_CLOEXEC);
    hd_subprocess_wait(child.pid);
    char text[256] = "";
    assert_true(read(child.pipes[1], text, sizeof text - 1) >= 0);
    close(child.pipes[1]);
    return g_strdup(text);
}

UNIT_TEST(a_program_gets_its_streams_and_no_other_descriptor)
{
    assert_int_equal(dup2(STDERR_FILENO, 9), 9);
    g_autofree char *said = output_of("cat; true >&9 || echo closed", (hd_subprocess_plan){0});
    close(9);
    assert_string_equal(said, "closed\n");
}

UNIT_TEST(a_program_in_its_own_session_leads_a_group)
{
    const char *script = "kill -s 0 -- -$$ && echo leads";
    g_autofree char *apart = output_of(script, (hd_subprocess_plan){.own_session = true});
    g_autofree char *along = output_of(script, (hd_subprocess_plan){0});
    assert_string_equal(apart, "leads\n");
    assert_string_equal(along, "");
}

UNIT_TEST(a_missing_program_is_an_error)
{
    g_autoptr(GError) error = NULL;
    hd_subprocess child;
    hd_subprocess_plan plan = {.streams = {HD_STREAM_PIPE, HD_STREAM_OWN, HD_STREAM_OWN}};
    assert_false(
        hd_subprocess_start((char **)(const char *[]){"/no/program", NULL}, &plan, &child, &error));
    assert_non_null(strstr(error->message, "/no/program"));
    assert_int_equal(child.pipes[0], -1);
}

static void change_and_end(void *data)
{
    int *value = data;
    if ((*value)++ == 1)
        _exit(0);
    if (*value == 3)
        raise(SIGKILL);
}

UNIT_TEST(only_work_that_returns_changes_its_data)
{
    int value = 0, status;
    assert_true(hd_subprocess_try(change_and_end, &value, sizeof value, 60, &status));
    assert_int_equal(value, 1);
    assert_false(hd_subprocess_try(change_and_end, &value, sizeof value, 60, &status));
    assert_int_equal(value, 1);
    value = 2;
    assert_false(hd_subprocess_try(change_and_end, &value, sizeof value, 60, &status));
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void ring_early(G_GNUC_UNUSED void *data)
{
    if (alarm(0) > 0)
        raise(SIGALRM);
}

UNIT_TEST(the_time_limit_holds_where_the_alarm_was_ignored)
{
    int status;
    signal(SIGALRM, SIG_IGN);
    assert_false(hd_subprocess_try(ring_early, &(int){0}, sizeof(int), 60, &status));
    signal(SIGALRM, SIG_DFL);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM);
}

static void echo_a_byte(int channel, G_GNUC_UNUSED void *context)
{
    char byte;
    if (read(channel, &byte, 1) == 1)
        _exit(write(channel, &byte, 1) < 0);
}

UNIT_TEST(a_guardian_is_out_of_reach_from_its_start)
{
    hd_forked guardian = hd_subprocess_guard(echo_a_byte, NULL);
    assert_int_equal(getpgid(guardian.pid), guardian.pid);
    kill(guardian.pid, SIGTERM);
    assert_int_equal(write(guardian.channel, "x", 1), 1);
    assert_int_equal(read(guardian.channel, &(char){0}, 1), 1);
    hd_forked_end(guardian);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_gets_its_streams_and_no_other_descriptor),
        cmocka_unit_test(a_program_in_its_own_session_leads_a_group),
        cmocka_unit_test(a_missing_program_is_an_error),
        cmocka_unit_test(only_work_that_returns_changes_its_data),
        cmocka_unit_test(the_time_limit_holds_where_the_alarm_was_ignored),
        cmocka_unit_test(a_guardian_is_out_of_reach_from_its_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
