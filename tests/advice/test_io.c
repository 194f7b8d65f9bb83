/* The causes of time in I/O, on made-up profiles: each flaw, and twins that have none. */
#include "host/io/diagnosis.h"
#include "support/unit.h"

#define SECOND 1000000000ULL
#define RUNTIME (10 * SECOND)
#define MEGABYTE 1000000ULL

typedef struct {
    hd_paths *paths;
    hd_io_profile *profile;
    int32_t ranks;
} made_up;

static made_up start(int32_t ranks)
{
    return (made_up){hd_paths_new(), hd_io_profile_new(), ranks};
}

static hd_id extend(hd_paths *paths, hd_id parent, const char *name, const char *module,
                    const char *file)
{
    hd_site site = {hd_paths_add_function(paths, (hd_function){.name = name, .module = module}),
                    hd_paths_add_file(paths, file), 7, false};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

/* The ranks up to `last_rank` each make these calls from `dump`, through libc's `through`. */
static void add(made_up *job, int32_t last_rank, hd_io_identity file, const char *through,
                hd_io_operation operation, hd_io_counts counts)
{
    hd_id path = extend(job->paths, 0, "dump", "/home/app", "/src/app.c");
    if (through)
        path = extend(job->paths, path, through, "/lib/libc.so.6", NULL);
    if (operation < HD_IO_PRINT)
        path =
            hd_paths_extend(job->paths, path, HD_FRAME_FILE_CALL, hd_io_operation_name(operation));
    for (int32_t rank = 0; rank <= last_rank; rank++) {
        g_autofree char *name = g_strdup_printf("%s.%d", file.name, rank);
        hd_io_row row = {file, path, operation, 0, counts};
        row.file.name = name;
        hd_io_profile_add(job->profile, rank, &row, 1);
    }
}

#define OUT ((hd_io_identity){.name = "/scratch/out"})
#define COUNTS(count, size, seconds) \
    ((hd_io_counts){.calls = (count), .bytes = (size), .time_ns = (uint64_t)((seconds)*SECOND)})

/* Of the longest loss. Frees the job. */
static void expect(made_up job, hd_cause cause, double saving_seconds)
{
    g_autoptr(GArray) losses = hd_io_diagnose(job.profile, job.paths, RUNTIME, job.ranks);
    hd_io_loss first = losses->len ? g_array_index(losses, hd_io_loss, 0) : (hd_io_loss){0};
    assert_int_equal(first.cause, cause);
    assert_float_equal(first.saving_ns / SECOND, saving_seconds, 0.05);
    hd_io_profile_free(job.profile);
    hd_paths_free(job.paths);
}

UNIT_TEST(small_requests_save_the_time_of_one_rank_not_of_all)
{
    made_up job = start(64);
    add(&job, 63, OUT, NULL, HD_IO_WRITE, COUNTS(1000000, 8 * MEGABYTE, 3));
    add(&job, 63, OUT, NULL, HD_IO_SEEK, COUNTS(1000000, 0, 1));
    expect(job, HD_CAUSE_SMALL_REQUESTS, 4);
}

UNIT_TEST(slow_requests_of_a_page_promise_no_saving)
{
    made_up job = start(1);
    add(&job, 0, OUT, "fread", HD_IO_READ, COUNTS(5000, 20 * MEGABYTE, 5));
    expect(job, HD_CAUSE_SMALL_REQUESTS, 0);
}

UNIT_TEST(a_sync_or_a_flush_takes_its_writes_with_it)
{
    made_up job = start(1);
    add(&job, 0, OUT, NULL, HD_IO_WRITE, COUNTS(1000, 100000, 1));
    add(&job, 0, OUT, NULL, HD_IO_SYNC, COUNTS(1000, 0, 4));
    expect(job, HD_CAUSE_SYNC, 5);
    job = start(1);
    add(&job, 0, OUT, "fflush", HD_IO_WRITE, COUNTS(100000, MEGABYTE, 2));
    expect(job, HD_CAUSE_SYNC, 2);
    job = start(1);
    add(&job, 0, (hd_io_identity){"/out", HD_IO_FILE, HD_IO_SYNCHRONOUS, 0}, NULL, HD_IO_WRITE,
        COUNTS(1000, 4 * MEGABYTE, 2));
    expect(job, HD_CAUSE_SYNC, 2);
}

UNIT_TEST(one_sync_or_close_of_a_large_file_is_its_volume)
{
    made_up job = start(1);
    add(&job, 0, OUT, NULL, HD_IO_WRITE, COUNTS(100, 1000 * MEGABYTE, 1));
    add(&job, 0, OUT, NULL, HD_IO_SYNC, COUNTS(1, 0, 4));
    add(&job, 0, OUT, NULL, HD_IO_METADATA, COUNTS(1, 0, 4));
    expect(job, HD_CAUSE_VOLUME, 0);
}

UNIT_TEST(one_sync_for_each_checkpoint_is_its_volume)
{
    made_up job = start(1);
    add(&job, 0, OUT, NULL, HD_IO_OPEN, COUNTS(40, 0, 0.01));
    add(&job, 0, OUT, NULL, HD_IO_WRITE, COUNTS(40, 240 * MEGABYTE, 1));
    add(&job, 0, OUT, NULL, HD_IO_SYNC, COUNTS(40, 0, 4));
    expect(job, HD_CAUSE_VOLUME, 0);
}

UNIT_TEST(one_writer_of_binary_data_gets_no_promise)
{
    made_up job = start(4);
    add(&job, 0, OUT, NULL, HD_IO_WRITE, COUNTS(100, 400 * MEGABYTE, 4));
    expect(job, HD_CAUSE_ONE_WRITER, 0);
}

UNIT_TEST(reopening_takes_its_writes_with_it)
{
    made_up job = start(2);
    add(&job, 1, OUT, NULL, HD_IO_OPEN, COUNTS(40000, 0, 2));
    add(&job, 1, OUT, "fclose", HD_IO_WRITE, COUNTS(40000, 200000, 1));
    add(&job, 1, OUT, "fclose", HD_IO_METADATA, COUNTS(40000, 0, 1));
    expect(job, HD_CAUSE_METADATA, 4);
}

UNIT_TEST(one_slow_open_is_no_habit)
{
    made_up job = start(1000);
    add(&job, 999, OUT, NULL, HD_IO_OPEN, COUNTS(1, 0, 5));
    expect(job, HD_CAUSE_NONE, 0);
}

UNIT_TEST(one_writer_saves_all_but_its_own_share_of_the_writing)
{
    for (int32_t last_writer = 0; last_writer <= 3; last_writer += 3) {
        made_up job = start(4);
        add(&job, last_writer, OUT, "fprintf", HD_IO_WRITE, COUNTS(25000, 100 * MEGABYTE, 0.4));
        add(&job, last_writer, OUT, NULL, HD_IO_PRINT, COUNTS(0, 0, 3.6));
        expect(job, last_writer ? HD_CAUSE_FORMATTING : HD_CAUSE_ONE_WRITER,
               last_writer ? 3.6 : 3.9);
    }
}

UNIT_TEST(a_writer_beside_a_busy_thread_delays_only_by_the_slack)
{
    made_up job = start(1);
    add(&job, 0, OUT, NULL, HD_IO_WRITE, COUNTS(1000000, 8 * MEGABYTE, 9));
    job.profile->busiest_other_ns = RUNTIME - SECOND / 10;
    expect(job, HD_CAUSE_SMALL_REQUESTS, 0.1);
}

UNIT_TEST(waiting_on_a_pipe_is_no_io)
{
    made_up job = start(1);
    add(&job, 0, (hd_io_identity){.name = "[pipes]", .kind = HD_IO_CHANNEL}, NULL, HD_IO_WRITE,
        COUNTS(100000, 100000, 5));
    add(&job, 0, (hd_io_identity){.name = "[standard input]", .kind = HD_IO_STANDARD}, NULL,
        HD_IO_READ, COUNTS(100000, 100000, 5));
    expect(job, HD_CAUSE_NONE, 0);
}

UNIT_TEST(the_files_of_very_many_ranks_take_bounded_room)
{
    g_autoptr(hd_io_profile) profile = hd_io_profile_new();
    const int32_t ranks = 30000;
    for (int32_t rank = 0; rank < ranks; rank++) {
        g_autofree char *member = g_strdup_printf("/run7/out.%d", rank);
        g_autofree char *single =
            g_strdup_printf("/run7/%c%c/%c%c", 'a' + rank % 26, 'a' + rank / 26 % 26,
                            'a' + rank / 676 % 26, 'a' + rank / 17576);
        hd_io_row rows[] = {{{.name = member}, 0, HD_IO_WRITE, 0, COUNTS(1, 1, 0)},
                            {{.name = single}, 0, HD_IO_WRITE, 0, COUNTS(1, 1, 0)}};
        hd_io_profile_add(profile, rank, rows, 2);
    }
    uint64_t bytes = 0;
    for (guint i = 0; i < profile->files->len; i++)
        bytes += hd_io_file_at(profile, i)->sums.bytes_written;
    assert_int_equal(bytes, 2 * ranks);
    assert_in_range(profile->files->len, 1, 21000);
    assert_string_equal(hd_io_family_at(profile, 0)->is.name, "/run7/out.N");
    assert_int_equal(hd_io_site_at(profile, 0)->counts.calls, ranks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_requests_save_the_time_of_one_rank_not_of_all),
        cmocka_unit_test(slow_requests_of_a_page_promise_no_saving),
        cmocka_unit_test(a_sync_or_a_flush_takes_its_writes_with_it),
        cmocka_unit_test(one_sync_or_close_of_a_large_file_is_its_volume),
        cmocka_unit_test(one_sync_for_each_checkpoint_is_its_volume),
        cmocka_unit_test(one_writer_of_binary_data_gets_no_promise),
        cmocka_unit_test(reopening_takes_its_writes_with_it),
        cmocka_unit_test(one_slow_open_is_no_habit),
        cmocka_unit_test(one_writer_saves_all_but_its_own_share_of_the_writing),
        cmocka_unit_test(a_writer_beside_a_busy_thread_delays_only_by_the_slack),
        cmocka_unit_test(waiting_on_a_pipe_is_no_io),
        cmocka_unit_test(the_files_of_very_many_ranks_take_bounded_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
