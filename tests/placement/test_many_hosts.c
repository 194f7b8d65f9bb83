/* A recording of thousands of made-up hosts: its advice, and a view that stays short. */
#include "host/advice/advice.h"
#include "host/placement/stored_hosts.h"
#include "host/report/report.h"
#include "made_up_host.h"
#include "support/made_up_system.h"

#include <stdlib.h>
#include <string.h>

#define HOSTS 2000
#define RANKS_EACH 4
#define CORES 16
#define FLAWED_HOST 1234

extern const hd_view hd_view_placement;

/* On the flawed host, the last two ranks have the same cores. */
static void write_host(hd_writer *writer, hd_job *job, int number)
{
    g_autofree char *name = g_strdup_printf("node%d", number);
    g_autoptr(hd_host) host = idle_host(name, CORES, 2);
    for (int local = 0; local < RANKS_EACH; local++) {
        bool shares = number == FLAWED_HOST && local >= 2;
        int first = 4 * (shares ? 2 : local), rank = number * RANKS_EACH + local;
        g_autofree char *allowed = g_strdup_printf("%d-%d", first, first + 3);
        add_team(host, (team){rank, HD_LAUNCHER_SLURM, 4, allowed, "libgomp.so.1", 5,
                              shares ? 0 : 5, shares ? 5 : 0});
        hd_process process = {
            .rank = rank,
            .host = "",
            .program = "app",
            .end_ns = NS(RUN),
            .ending = HD_ENDING_EXIT,
            .samples = {.total = 100},
            .step = 1,
            .load = {4, NS(RUN), NS(20), NS(5), NS(20), NS(5), .runnable_ns = NS(20)}};
        g_array_append_val(job->processes, process);
    }
    g_autoptr(GByteArray) survey = g_byte_array_new(), processes = g_byte_array_new();
    hd_pack_survey(survey, host);
    hd_pack_processes(processes, host);
    hd_host_write(writer, 1, name, survey, processes);
}

static hd_recording *recording;

static int make_recording(void **state)
{
    make_system(state);
    g_autofree char *path = g_build_filename(system_root, "job.heddle", NULL);
    g_autoptr(hd_writer) writer = hd_writer_new(path);
    g_autoptr(hd_job) job = hd_job_new();
    job->ranks = HOSTS * RANKS_EACH;
    job->wall_ns = NS(RUN);
    job->exit_status = 0;
    for (int number = 0; number < HOSTS; number++)
        write_host(writer, job, number);
    hd_writer_skip_sync(writer);
    hd_writer_add_job(writer,
                      &(hd_run){.id = 1, .finished = true, .command = (char *[]){path, NULL}}, job);
    recording = hd_writer_finish(writer, true, NULL) ? hd_recording_open(path, NULL) : NULL;
    return recording ? 0 : -1;
}

static int remove_recording(void **state)
{
    hd_recording_close(recording);
    return remove_system(state);
}

UNIT_TEST(the_one_flawed_host_is_found)
{
    assert_true(hd_advise(recording, NULL));
    assert_int_equal(recording->job->findings->len, 1);
    const hd_finding *finding = recording->job->findings->pdata[0];
    g_autofree char *ranks = hd_rank_set_format(finding->ranks);
    assert_int_equal(finding->cause, HD_CAUSE_SHARED_PROCESSOR);
    assert_string_equal(ranks, "4938-4939");
    assert_non_null(strstr(finding->message, "The host is node1234."));
    assert_float_equal(finding->saving_seconds, 5, 0.01);
}

UNIT_TEST(hosts_that_are_alike_are_drawn_once)
{
    g_autoptr(hd_report) report = hd_report_new(recording, &(hd_filter){0}, NULL);
    char *drawn = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&drawn, &size);
    assert_true(hd_view_placement.text(report, &(hd_text){.stream = stream}, NULL));
    fclose(stream);
    g_auto(GStrv) lines = g_strsplit(drawn, "\n", -1);
    assert_in_range(g_strv_length(lines), 30, 45);
    for (char **line = lines; *line; line++)
        assert_in_range(strlen(*line), 0, 120);
    assert_non_null(
        strstr(drawn, "node0 and 1,998 hosts like it: 32 processors on 16 cores in 2 NUMA nodes."));
    assert_non_null(strstr(drawn, "\nnode1234: 32 processors"));
    assert_non_null(strstr(drawn, "50%  .. .. .. .. .. .. .. ..|#. #. #. #. .. .. .. ..  8-11"));
    free(drawn);
}

UNIT_TEST(json_has_the_hosts_of_the_chosen_ranks)
{
    g_autoptr(hd_rank_set) ranks = hd_rank_set_of(4, 8);
    g_autoptr(hd_report) report = hd_report_new(recording, &(hd_filter){0}, NULL);
    report->filter.ranks = ranks;
    g_autoptr(json_t) root = json_object();
    assert_true(hd_view_placement.json(report, root, NULL));
    report->filter.ranks = NULL;
    json_t *hosts = json_object_get(json_object_get(root, "placement"), "hosts");
    assert_int_equal(json_array_size(hosts), 2);
    json_t *last = json_array_get(hosts, 1);
    assert_string_equal(json_string_value(json_object_get(last, "host")), "node2");
    assert_int_equal(json_array_size(json_object_get(last, "threads")), 4);
    assert_int_equal(json_array_size(json_object_get(last, "processors")), 2 * CORES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_one_flawed_host_is_found),
                                       cmocka_unit_test(hosts_that_are_alike_are_drawn_once),
                                       cmocka_unit_test(json_has_the_hosts_of_the_chosen_ranks)};
    return cmocka_run_group_tests(tests, make_recording, remove_recording);
}
