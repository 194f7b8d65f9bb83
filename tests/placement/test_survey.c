/* The survey of a host, on made-up systems that are larger than the test's machine. */
#include "core/job/linux/host_survey.h"
#include "host/placement/host.h"
#include "support/made_up_system.h"

#include <string.h>

#define CORES 64 /* in two NUMA nodes; processor N + CORES is the sibling of N */
#define SECOND UINT64_C(1000000000)
#define KNOWS_ALL 31

static hd_host_record host;
static hd_host_survey survey;
static hd_processor_record processors[HD_PROCESSORS_MAX];
static hd_processor_time first_times[HD_PROCESSORS_MAX];

static void assert_mask(const hd_processor_mask *mask, const char *expected)
{
    g_autofree char *list = hd_mask_format(mask);
    assert_string_equal(list, expected);
}

/* Processor 1 is busy, a hypervisor takes a fifth of processor 2, and the others are idle. */
static void put_times(int ticks)
{
    g_autoptr(GString) text = g_string_new("cpu  9 9 9 9 9 9 9 9 0 0\n");
    for (int i = 0; i < 2 * CORES; i++) {
        int busy = i == 1 ? ticks : 0, stolen = i == 2 ? ticks / 5 : 0;
        g_string_append_printf(text, "cpu%d %d 0 0 %d 0 0 0 %d 7 0\n", i, busy,
                               ticks - busy - stolen, stolen);
    }
    put_file("/proc/stat", g_string_append(text, "intr 1 2 3\n")->str);
}

static void put_machine(void)
{
    put_file(HD_SYSTEM_CPUS "/online", "0-127\n");
    put_file(HD_SYSTEM_CPUS "/isolated", "7\n");
    for (int core = 0; core < CORES; core++) {
        g_autofree char *path =
            g_strdup_printf(HD_SYSTEM_CPUS "/cpu%d/topology/thread_siblings_list", core);
        g_autofree char *siblings = g_strdup_printf("%d,%d\n", core, core + CORES);
        put_file(path, siblings);
    }
    put_file(HD_SYSTEM_NODES "/online", "0-1,4\n");
    put_file(HD_SYSTEM_NODES "/node0/cpulist", "0-31,64-95\n");
    put_file(HD_SYSTEM_NODES "/node1/cpulist", "32-63,96-127\n");
    put_file(HD_SYSTEM_NODES "/node4/cpulist", "\n");
    put_times(500);
}

static void put_version_2(void)
{
    put_file("/proc/self/cgroup", "0::/pod/app\n");
    put_file("/proc/self/mountinfo", "46 36 0:42 / /cg rw - cgroup2 cgroup2 rw\n");
    put_file("/cg/pod/app/cgroup.procs", "1\n");
    put_file("/cg/pod/app/cpu.max", "max 100000\n");
    put_file("/cg/pod/cpu.max", "150000 100000\n");
    put_file("/cg/pod/cpuset.cpus.effective", "0-7,64-71\n");
    put_file("/cg/pod/cpu.stat", "nr_periods 10\nnr_throttled 1\nthrottled_usec 5\n");
}

static void start_survey(void)
{
    host = (hd_host_record){0};
    memset(processors, 0, sizeof processors);
    memset(first_times, 0, sizeof first_times);
    hd_host_survey_open(&survey, system_root, &host, &(hd_processor_mask){{3}});
    hd_host_survey_start(&survey, processors, first_times, SECOND);
}

UNIT_TEST(cores_nodes_load_and_a_parents_quota_are_read)
{
    put_machine();
    put_version_2();
    start_survey();
    put_times(600);
    put_file("/cg/pod/cpu.stat", "nr_periods 20\nnr_throttled 9\nthrottled_usec 400005\n");
    hd_host_survey_update(&survey, 2 * SECOND);

    assert_int_equal(host.knows, KNOWS_ALL);
    assert_mask(&host.online, "0-127");
    assert_mask(&host.available, "0-6,64-71");
    assert_int_equal(processors[100].core, 36);
    assert_int_equal(processors[100].node, 1);
    assert_int_equal(processors[0].idle_ns, SECOND);
    assert_int_equal(processors[1].idle_ns, 0);
    assert_int_equal(processors[2].stolen_ns, SECOND / 5);
    assert_int_equal(processors[2].counted_ns, SECOND);
    assert_int_equal(host.watched_ns, SECOND);
    assert_int_equal(host.quota_us, 150000);
    assert_int_equal(host.throttling.periods, 10);
    assert_int_equal(host.throttling.throttled_periods, 8);
    assert_int_equal(host.throttling.throttled_ns, 400000000);
}

UNIT_TEST(version_1_gives_the_tightest_quota)
{
    put_file("/proc/self/cgroup", "3:cpuset:/job\n2:cpu,cpuacct:/job/task\n");
    put_file("/proc/self/mountinfo", "1 0 0:1 / /set rw - cgroup cgroup rw,cpuset\n"
                                     "2 0 0:2 / /cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
    put_file(HD_SYSTEM_CPUS "/online", "0-7\n");
    put_file("/set/job/cpuset.cpus", "0-3\n");
    put_file("/cpu/cpu.cfs_quota_us", "-1\n");
    put_file("/cpu/job/cpu.cfs_quota_us", "20000\n");
    put_file("/cpu/job/cpu.cfs_period_us", "10000\n");
    put_file("/cpu/job/task/cgroup.procs", "1\n");
    put_file("/cpu/job/task/cpu.cfs_quota_us", "50000\n");
    put_file("/cpu/job/task/cpu.cfs_period_us", "100000\n");
    put_file("/cpu/job/task/cpu.stat", "nr_periods 0\nnr_throttled 0\nthrottled_time 0\n");
    start_survey();
    put_file("/cpu/job/task/cpu.stat", "nr_periods 4\nnr_throttled 3\nthrottled_time 77\n");
    hd_host_survey_update(&survey, 2 * SECOND);
    assert_int_equal(host.knows, HD_HOST_KNOWS_CPUSET | HD_HOST_KNOWS_QUOTA);
    assert_mask(&host.available, "0-3");
    assert_int_equal(host.cgroup_version, 1);
    assert_int_equal(host.quota_us, 50000);
    assert_int_equal(host.period_us, 100000);
    assert_int_equal(host.throttling.throttled_ns, 77);
}

UNIT_TEST(a_bad_file_costs_only_what_it_holds)
{
    static const struct {
        const char *path;
        uint32_t lost;
    } files[] = {{HD_SYSTEM_CPUS "/online", 0},
                 {HD_SYSTEM_CPUS "/cpu9/topology/thread_siblings_list", HD_HOST_KNOWS_CORES},
                 {HD_SYSTEM_NODES "/node1/cpulist", HD_HOST_KNOWS_NODES},
                 {"/cg/pod/cpu.stat", HD_HOST_KNOWS_QUOTA},
                 {"/cg/pod/cpuset.cpus.effective", HD_HOST_KNOWS_CPUSET},
                 {"/proc/stat", HD_HOST_KNOWS_LOAD}};
    put_machine();
    put_version_2();
    uint32_t known = KNOWS_ALL;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        put_file(files[i].path, "9-3,nonsense");
        start_survey();
        hd_host_survey_update(&survey, 2 * SECOND);
        known &= ~files[i].lost;
        assert_int_equal(host.knows & ~(known ? 0U : HD_HOST_KNOWS_CORES | HD_HOST_KNOWS_NODES),
                         known);
        assert_mask(&host.online, known ? "0-127" : "0-1");
    }
}

UNIT_TEST(lists_of_processors_are_checked)
{
    hd_processor_mask mask = {0};
    static const char *const bad[] = {"", "\n", "1,", "-1", "3-1", "1-", "1 2", "0x3"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(hd_mask_parse(bad[i], &mask));
    assert_int_equal(hd_mask_count(&mask), 0);
    assert_true(hd_mask_parse("0,63-64,2046-99999999999\n", &mask));
    assert_mask(&mask, "0,63-64,2046-2047");
}

int main(void)
{
    const struct CMUnitTest tests[] = {SYSTEM_TEST(cores_nodes_load_and_a_parents_quota_are_read),
                                       SYSTEM_TEST(version_1_gives_the_tightest_quota),
                                       SYSTEM_TEST(a_bad_file_costs_only_what_it_holds),
                                       cmocka_unit_test(lists_of_processors_are_checked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
