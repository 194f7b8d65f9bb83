/* The one scan of this host's processes. */
#include "host/util/processes.h"
#include "host/util/subprocess.h"
#include "support/unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_own_child(pid_t pid)
{
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(GArray) children = hd_pid_tree_children(tree, getpid());
    return children->len == 1 && g_array_index(children, pid_t, 0) == pid;
}

UNIT_TEST(a_process_is_found_until_it_ends)
{
    g_autofree char *mark = g_uuid_string_random(), *setting = g_strconcat("MARK=", mark, NULL);
    const char *command[] = {"sh", "-c", "echo; read line", "", "last", NULL};
    hd_subprocess_plan plan = {(char *[]){setting, NULL},
                               .streams = {HD_STREAM_PIPE, HD_STREAM_PIPE, HD_STREAM_OWN}};
    hd_subprocess child;
    assert_true(hd_subprocess_start((char **)command, &plan, &child, NULL));
    assert_int_equal(read(child.pipes[1], &(char){0}, 1), 1);

    hd_other_process process;
    g_auto(GStrv) words = hd_process_words(child.pid, HD_ARGUMENTS);
    assert_true(g_strv_equal((const char *const *)words, command));
    assert_int_equal(hd_os_find_by_variable("MARK", mark), child.pid);
    assert_int_equal(hd_os_find_by_variable("MAR", mark), 0);
    assert_true(hd_os_find_process(child.pid, &process) && is_own_child(child.pid));
    assert_false(hd_os_process_lives(&(hd_other_process){child.pid, .birth = process.birth + 1}));

    assert_true(hd_os_signal_other(&process, SIGKILL));
    assert_int_equal(waitid(P_PID, (id_t)child.pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_false(hd_os_process_lives(&process) || is_own_child(child.pid));
    assert_int_equal(hd_os_find_by_variable("MARK", mark), 0);
    hd_subprocess_wait(child.pid);
}

/* With one descriptor to spare, /proc can be listed but no process can be read. */
UNIT_TEST(a_failed_look_is_not_taken_for_an_absence)
{
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    int next = dup(STDERR_FILENO), found[2];
    close(next);
    for (int spare = 0; spare < 2; spare++) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)next + (rlim_t)spare, before.rlim_max});
        found[spare] = hd_os_find_by_variable("MARK", "nobody's");
    }
    setrlimit(RLIMIT_NOFILE, &before);
    assert_int_equal(found[0], -1);
    assert_int_equal(found[1], -1);
}

/* As where /proc is mounted with hidepid, and the parent is sshd. */
UNIT_TEST(a_process_is_listed_though_its_parent_is_hidden)
{
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_hash_table_remove_all(tree);
    g_autoptr(GArray) children = hd_pid_tree_children(tree, 40);
    g_array_append_vals(children, &(pid_t){41}, 1);
    g_autoptr(GArray) all = hd_pid_tree_all(tree);
    assert_int_equal(all->len, 1);
    assert_int_equal(g_array_index(all, pid_t, 0), 41);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_is_found_until_it_ends),
        cmocka_unit_test(a_failed_look_is_not_taken_for_an_absence),
        cmocka_unit_test(a_process_is_listed_though_its_parent_is_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
