/* From made-up snapshots to grouped stacks, on one host and by way of another. */
#include "host/attach/remote/snapshots_json.h"
#include "host/report/job_stacks_text.h"
#include "support/unit.h"

/* `names` lists functions, outermost first. */
static void add_thread(hd_paths *paths, hd_process_snapshot *snapshot, const char *names,
                       bool is_blocked)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    hd_thread_snapshot thread = {.tid = snapshot->pid + (int32_t)snapshot->threads->len,
                                 .is_blocked = is_blocked};
    for (char **name = list; *name; name++) {
        hd_function function = {.name = *name, .module = "/app", .kind = hd_kind_of_symbol(*name)};
        hd_site site = {hd_paths_add_function(paths, function), hd_paths_add_file(paths, "a\xff.c"),
                        7, false};
        thread.path = hd_paths_add_path(paths, thread.path, hd_paths_add_site(paths, site));
    }
    g_array_append_val(snapshot->threads, thread);
}

static GPtrArray *made_up_job(hd_paths *paths)
{
    static const char *const looks[][2] = {{"main MPI_Recv poll", "main MPI_Recv yield"},
                                           {"main MPI_Recv", "main MPI_Recv poll"},
                                           {"main spin", "main spin"},
                                           {"main first", "main second"},
                                           {"main brief", NULL}};
    GPtrArray *snapshots = hd_process_snapshots_new();
    hd_process_snapshot *snapshot = NULL;
    for (int32_t rank = 0; rank < (int32_t)G_N_ELEMENTS(looks); rank++) {
        snapshot = hd_process_snapshots_add(snapshots, rank, 100 * (rank + 1));
        add_thread(paths, snapshot, looks[rank][0], false);
        hd_process_snapshot_renew(snapshot);
        if (looks[rank][1])
            add_thread(paths, snapshot, looks[rank][1], false);
    }
    snapshot->problem = g_strdup("it has ended.");
    snapshot->pending = g_array_new(FALSE, FALSE, sizeof(hd_pending_message));
    g_array_append_vals(snapshot->pending,
                        &(hd_pending_message){HD_PENDING_RECEIVE, -1, 5, 8, "world"}, 1);
    return snapshots;
}

static json_t *report_of(const hd_paths *paths, GPtrArray *snapshots)
{
    g_autoptr(hd_job_stacks) stacks =
        hd_job_stacks_new(paths, snapshots, (int32_t)snapshots->len, false);
    return hd_json_job_stacks(stacks);
}

UNIT_TEST(earlier_looks_tell_how_each_group_moves)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) snapshots = made_up_job(paths);
    g_autoptr(json_t) report = report_of(paths, snapshots);
    g_autoptr(GString) text = g_string_new("");
    const json_t *groups = json_object_get(report, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const char *motion = json_string_value(json_object_get(group, "motion"));
        g_string_append_printf(text, "[%s %s]", json_string_value(json_object_get(group, "ranks")),
                               motion ? motion : "-");
    }
    assert_string_equal(text->str, "[2 busy][3 moving][4 -][0-1 stuck]");
    assert_int_equal(json_integer_value(json_object_get(report, "snapshots")), 2);
    assert_int_equal(json_array_size(json_object_get(report, "problems")), 1);
    assert_int_equal(json_array_size(json_object_get(report, "messages")), 1);
}

static GPtrArray *awaited_snapshots(void)
{
    GPtrArray *snapshots = hd_process_snapshots_new();
    for (int32_t rank = 0; rank < 5; rank++)
        hd_process_snapshots_add(snapshots, rank, 1);
    return snapshots;
}

UNIT_TEST(snapshots_mean_the_same_on_the_asking_host)
{
    g_autoptr(hd_paths) there = hd_paths_new(), here = hd_paths_new();
    g_autoptr(GPtrArray) sent = made_up_job(there), own = hd_process_snapshots_new();
    g_autoptr(GPtrArray) received = awaited_snapshots();
    add_thread(here, hd_process_snapshots_add(own, 9, 1), "paths with other ids", true);
    g_autoptr(json_t) answer = hd_snapshots_to_json(there, sent);
    assert_int_equal(hd_snapshots_from_json(answer, here, received), 5);
    g_autoptr(json_t) expected = report_of(there, sent), found = report_of(here, received);
    assert_true(json_equal(expected, found));
}

UNIT_TEST(a_damaged_answer_gives_no_false_frames)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) received = awaited_snapshots();
    assert_int_equal(hd_snapshots_from_json(NULL, paths, received), 0);
    g_autoptr(json_t) answer =
        json_loads("[[[0, \"f\", \"\", 99, 0, null, 0, false]],"
                   " [[[0, null, [[0, 1, 1, false]], null, [[9, 0, 0, 0, \"\"]]]]]]",
                   0, NULL);
    assert_int_equal(hd_snapshots_from_json(answer, paths, received), 1);
    const hd_process_snapshot *snapshot = received->pdata[0];
    assert_int_equal(hd_snapshot_thread_at(snapshot, 0)->path, 0);
    assert_int_equal(snapshot->pending->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(earlier_looks_tell_how_each_group_moves),
        cmocka_unit_test(snapshots_mean_the_same_on_the_asking_host),
        cmocka_unit_test(a_damaged_answer_gives_no_false_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
