/* Finding and reading the process's control group, on made-up systems. */
#include "core/os/cgroup.h"
#include "support/made_up_system.h"

#include <string.h>

static const char *folder_of(const hd_cgroup *group)
{
    return group->folder + strlen(system_root);
}

UNIT_TEST(version_1_wins_where_it_has_the_controller)
{
    put_file("/proc/self/cgroup", "0::/user\n3:cpuset:/\n2:cpu,cpuacct:/slurm/job_7\n");
    put_file("/proc/self/mountinfo",
             "39 36 0:35 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
             "37 36 0:33 / /cg/cpu\\040time rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
             "46 36 0:42 / /cg/unified rw - cgroup2 cgroup2 rw\n");
    hd_cgroup group;
    assert_true(hd_cgroup_find(system_root, "cpu", &group));
    assert_int_equal(group.version, 1);
    assert_string_equal(folder_of(&group), "/cg/cpu time/slurm/job_7");
    assert_true(hd_cgroup_ascend(&group) && hd_cgroup_ascend(&group));
    assert_false(hd_cgroup_ascend(&group));
    assert_string_equal(folder_of(&group), "/cg/cpu time");

    assert_true(hd_cgroup_find(system_root, "cpuset", &group));
    assert_string_equal(folder_of(&group), "/cg/cpuset");
    assert_true(hd_cgroup_find(system_root, "memory", &group));
    assert_int_equal(group.version, 2);
    assert_string_equal(folder_of(&group), "/cg/unified/user");
}

UNIT_TEST(a_container_sees_its_own_group_at_the_mount)
{
    g_autofree char *layers = g_strnfill(9000, 'x');
    g_autofree char *mounts =
        g_strdup_printf("1 0 0:1 / / rw - overlay overlay lowerdir=%s\n"
                        "7 1 0:3 /docker/ab /cg/memory ro - cgroup cgroup rw,memory\n"
                        "8 1 0:3 /docker/a /other ro - cgroup cgroup rw,memory",
                        layers);
    put_file("/proc/self/cgroup", "4:memory:/docker/ab\n");
    put_file("/proc/self/mountinfo", mounts);
    hd_cgroup group;
    assert_true(hd_cgroup_find(system_root, "memory", &group));
    assert_string_equal(folder_of(&group), "/cg/memory");
    assert_false(hd_cgroup_ascend(&group));
}

UNIT_TEST(a_group_that_cannot_be_reached_is_not_found)
{
    hd_cgroup group;
    assert_false(hd_cgroup_find(system_root, "cpu", &group));
    put_file("/proc/self/cgroup", "0::/../other\n");
    assert_false(hd_cgroup_find(system_root, "cpu", &group));
    put_file("/proc/self/mountinfo", "nonsense\n\n46 36 0:42 / /cg rw - cgroup2 cgroup2 rw\n");
    assert_false(hd_cgroup_find(system_root, "cpu", &group));
}

UNIT_TEST(numbers_are_read_alone_or_by_key)
{
    put_file("/proc/self/cgroup", "0::/\n");
    put_file("/proc/self/mountinfo", "46 36 0:42 / /cg rw - cgroup2 cgroup2 rw\n");
    put_file("/cg/memory.max", "max\n");
    put_file("/cg/memory.high", "4096\n");
    put_file("/cg/memory.events", "oom_kill_all 3\noom_kill 2\n");
    hd_cgroup group;
    uint64_t number = 0;
    assert_true(hd_cgroup_find(system_root, "memory", &group));
    assert_false(hd_cgroup_number(&group, "memory.max", NULL, &number));
    assert_false(hd_cgroup_number(&group, "memory.low", NULL, &number));
    assert_false(hd_cgroup_number(&group, "memory.events", "oom", &number));
    assert_true(hd_cgroup_number(&group, "memory.high", NULL, &number));
    assert_int_equal(number, 4096);
    assert_true(hd_cgroup_number(&group, "memory.events", "oom_kill", &number));
    assert_int_equal(number, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SYSTEM_TEST(version_1_wins_where_it_has_the_controller),
                                       SYSTEM_TEST(a_container_sees_its_own_group_at_the_mount),
                                       SYSTEM_TEST(a_group_that_cannot_be_reached_is_not_found),
                                       SYSTEM_TEST(numbers_are_read_alone_or_by_key)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
