/* Limits and counts of kills on made-up systems. */
#include "core/job/memory_limit.h"
#include "support/made_up_system.h"

#define GB (1ULL << 30)

static hd_memory_limit_record found(uint64_t slurm_bytes)
{
    hd_memory_limit_record record;
    hd_memory_limit_find(system_root, 64 * GB, slurm_bytes, &record);
    return record;
}

static void make_version_2(void)
{
    put_file("/proc/self/cgroup", "0::/job/task\n");
    put_file("/proc/self/mountinfo", "30 23 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
    put_file("/cg/job/task/memory.max", "max\n");
    put_file("/cg/job/task/memory.events", "oom 0\noom_kill 0\n");
    put_file("/cg/job/memory.max", "4294967296\n");
    put_file("/cg/job/memory.events", "low 0\noom 9\noom_kill 3\noom_group_kill 0\n");
}

UNIT_TEST(without_a_group_the_host_is_the_limit)
{
    hd_memory_limit_record record = found(0);
    assert_true(record.limit.bytes == 64 * GB && record.limit.source == HD_LIMIT_HOST);
    assert_int_equal(record.counter.version, 0);
}

UNIT_TEST(version_2_counts_where_the_limit_is)
{
    make_version_2();
    hd_memory_limit_record record = found(0);
    assert_true(record.limit.bytes == 4 * GB && record.limit.source == HD_LIMIT_CGROUP);
    assert_true(g_str_has_suffix(record.counter.folder, "/cg/job") && record.kills == 3);
}

UNIT_TEST(slurms_limit_counts_unless_the_groups_is_tighter)
{
    make_version_2();
    assert_int_equal(found(2 * GB).limit.source, HD_LIMIT_SLURM);
    assert_int_equal(found(8 * GB).limit.source, HD_LIMIT_CGROUP);
}

UNIT_TEST(version_1_counts_in_the_own_group)
{
    put_file("/proc/self/cgroup", "4:memory:/job/task\n0::/\n");
    put_file("/proc/self/mountinfo", "30 23 0:26 / /cg rw - cgroup cgroup rw,memory\n");
    put_file("/cg/job/task/memory.limit_in_bytes", "9223372036854771712\n");
    put_file("/cg/job/task/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
    put_file("/cg/job/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 7\n");
    assert_int_equal(found(0).limit.source, HD_LIMIT_HOST);
    put_file("/cg/memory.stat", "cache 0\nhierarchical_memory_limit 8589934592\n");
    assert_true(found(0).limit.bytes == 8 * GB);
    put_file("/cg/job/memory.limit_in_bytes", "1073741824\n");
    assert_true(found(0).limit.bytes == GB && found(0).kills == 2);
}

UNIT_TEST(only_a_new_kill_is_noted)
{
    make_version_2();
    typedef struct {
        hd_segment_header header;
        hd_block_header block;
        hd_memory_limit_record record;
    } segment;
    segment dead = {.header.used = sizeof dead,
                    .block = {.kind = HD_KIND_MEMORY_LIMIT, .record_size = sizeof dead.record},
                    .record = found(0)};
    assert_int_equal(hd_offset_of_new_kills(&dead.header), 0);
    put_file("/cg/job/memory.events", "oom_kill 4\n");
    assert_int_equal(hd_offset_of_new_kills(&dead.header), offsetof(segment, record.has_new_kills));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SYSTEM_TEST(without_a_group_the_host_is_the_limit),
        SYSTEM_TEST(version_2_counts_where_the_limit_is),
        SYSTEM_TEST(slurms_limit_counts_unless_the_groups_is_tighter),
        SYSTEM_TEST(version_1_counts_in_the_own_group), SYSTEM_TEST(only_a_new_kill_is_noted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
