/* The deadlock prover on made-up snapshots. Each stuck job has a twin that can still go on. */
#include "host/fault/stall.h"
#include "host/store/finding_codec.h"
#include "support/unit.h"

#include <heddle/mpi_tool.h>
#include <string.h>

#define TOKEN 1
#define ENTERED 3 /* collectives, before the test begins */

typedef struct {
    hd_paths *paths;
    GPtrArray *snapshots;
    hd_finding *finding; /* the latest verdict */
} job;

static job job_of(int32_t ranks)
{
    job made = {hd_paths_new(), hd_process_snapshots_new(), NULL};
    for (int32_t rank = 0; rank < ranks; rank++) {
        hd_process_snapshot *snapshot = hd_process_snapshots_add(made.snapshots, rank, 0);
        snapshot->ranks = ranks;
        snapshot->program = g_strdup("app");
        snapshot->host = g_strdup("here");
        snapshot->exit_record =
            (hd_exit_record){.answered = TOKEN, .mpi_phase = HD_MPI_STARTED, .steady = true};
        hd_snapshot_comm world = {.member = {HD_WORLD_COMM, ENTERED, 0, ranks, false}};
        g_array_append_val(snapshot->comms, world);
    }
    return made;
}

static void clear_job(job *made)
{
    g_clear_pointer(&made->finding, hd_finding_free);
    g_ptr_array_unref(made->snapshots);
    hd_paths_free(made->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job, clear_job)

static hd_process_snapshot *rank_of(const job *made, int32_t rank)
{
    return made->snapshots->pdata[rank];
}

static void add_thread(job *made, int32_t rank, const char *place, hd_wait_record wait)
{
    hd_site site = {.function = hd_paths_add_function(
                        made->paths, (hd_function){.name = place, .module = "app"})};
    hd_thread_snapshot thread = {
        .number = rank_of(made, rank)->threads->len,
        .path = hd_paths_add_path(made->paths, 0, hd_paths_add_site(made->paths, site)),
        .fresh = true,
        .wait = wait};
    g_array_append_val(rank_of(made, rank)->threads, thread);
}

static void works(job *made, int32_t rank)
{
    add_thread(made, rank, "compute", (hd_wait_record){.doing = HD_DOING_WORK});
}

static void waits_for_thread(job *made, hd_doing doing, uint32_t other)
{
    add_thread(made, 0, "update", (hd_wait_record){.doing = doing, .other_thread = other});
}

static void calls(job *made, int32_t rank, const char *place, hd_operation_record operation)
{
    operation.comm = HD_WORLD_COMM;
    add_thread(made, rank, place,
               (hd_wait_record){.function = operation.function, .doing = HD_DOING_MPI});
    g_array_append_val(rank_of(made, rank)->operations, operation);
}

static void has_sent(job *made, int32_t rank, int32_t peer, int32_t tag)
{
    g_array_append_vals(rank_of(made, rank)->channels,
                        &(hd_channel_record){HD_WORLD_COMM, peer, tag, 1, 0}, 1);
}

static void sends(job *made, int32_t rank, int32_t peer)
{
    calls(made, rank, "give",
          (hd_operation_record){
              .function = HEDDLE_MPI_Send, .kind = HD_OPERATION_SEND, .peer = peer});
    has_sent(made, rank, peer, 0);
}

static void receives(job *made, int32_t rank, int32_t peer, int32_t tag)
{
    calls(made, rank, "take",
          (hd_operation_record){
              .function = HEDDLE_MPI_Recv, .kind = HD_OPERATION_RECEIVE, .peer = peer, .tag = tag});
}

static void enters(job *made, int32_t rank, heddle_mpi_function function)
{
    uint64_t number =
        ++g_array_index(rank_of(made, rank)->comms, hd_snapshot_comm, 0).member.entered;
    calls(made, rank, function == HEDDLE_MPI_Barrier ? "meet" : "reduce",
          (hd_operation_record){
              .function = function, .kind = HD_OPERATION_COLLECTIVE, .number = number});
}

static void finalizes(job *made, int32_t rank)
{
    rank_of(made, rank)->exit_record.mpi_phase = HD_MPI_FINALIZING;
    add_thread(made, rank, "main",
               (hd_wait_record){.function = HEDDLE_MPI_Finalize, .doing = HD_DOING_MPI});
}

/* Unless the job `is_suspect`, only a proved deadlock is a verdict. */
static const hd_finding *judge(job *made, bool is_suspect)
{
    g_clear_pointer(&made->finding, hd_finding_free);
    made->finding = hd_explain_stall(
        &(hd_stall){made->paths, made->snapshots, TOKEN, "1 s", is_suspect, false});
    return made->finding;
}

static void describe_wait(GString *text, const hd_finding *entry)
{
    g_autofree char *ranks = hd_rank_set_format(entry->ranks);
    g_autofree char *awaited = entry->waits_for ? hd_rank_set_format(entry->waits_for) : NULL;
    g_string_append_printf(text, "%s%s>%s", text->len ? " " : "", ranks,
                           awaited ? awaited : "none");
    if (entry->thread_wait.exists)
        g_string_append_printf(text, "(%u>%u)", entry->thread_wait.waiter,
                               entry->thread_wait.awaited);
}

/* `waits` has "ranks>awaited" for the finding and then for each related entry. */
static void assert_verdict(const hd_finding *finding, hd_finding_kind kind, hd_cause cause,
                           const char *words, const char *waits)
{
    assert_non_null(finding);
    if (!strstr(finding->message, words))
        fail_msg("%s", finding->message);
    assert_int_equal(finding->kind, kind);
    assert_int_equal(finding->cause, cause);
    g_autoptr(GString) text = g_string_new(NULL);
    describe_wait(text, finding);
    for (guint i = 0; i < finding->related->len; i++)
        describe_wait(text, finding->related->pdata[i]);
    assert_string_equal(text->str, waits);
}

static void assert_deadlock(job *made, hd_cause cause, const char *words, const char *waits)
{
    assert_verdict(judge(made, false), HD_FINDING_DEADLOCK, cause, words, waits);
}

UNIT_TEST(a_ring_of_sends)
{
    g_auto(job) stuck = job_of(3), twin = job_of(3);
    for (int32_t rank = 0; rank < 3; rank++)
        sends(&stuck, rank, (rank + 1) % 3);
    assert_deadlock(&stuck, HD_CAUSE_NONE, "ranks 0-2 send in a cycle", "0-2>0-2 1>2 2>0");
    assert_verdict(stuck.finding->culprit, HD_FINDING_RELATED, HD_CAUSE_NONE, "MPI_Send to 1",
                   "0>1");
    assert_non_null(strstr(hd_finding_cure(stuck.finding), "MPI_Sendrecv"));
    rank_of(&stuck, 1)->exit_record.steady = false;
    assert_null(judge(&stuck, false));
    sends(&twin, 0, 1);
    sends(&twin, 1, 2);
    receives(&twin, 2, 1, 0);
    assert_null(judge(&twin, false));
}

UNIT_TEST(a_wrong_tag)
{
    for (int32_t tag = 7; tag <= 8; tag++) {
        g_auto(job) made = job_of(2);
        has_sent(&made, 0, 1, 7);
        enters(&made, 0, HEDDLE_MPI_Barrier);
        receives(&made, 1, 0, tag);
        if (tag == 7)
            assert_null(judge(&made, false));
        else
            assert_deadlock(&made, HD_CAUSE_NONE, "tag 8 from rank 0, but was sent tag 7",
                            "1>0 0>1");
    }
}

UNIT_TEST(a_skipped_collective)
{
    g_auto(job) stuck = job_of(4), twin = job_of(4);
    for (int32_t rank = 0; rank < 4; rank += rank == 1 ? 2 : 1) {
        enters(&stuck, rank, HEDDLE_MPI_Allreduce);
        enters(&twin, rank, HEDDLE_MPI_Allreduce);
    }
    receives(&stuck, 2, 0, 77);
    assert_deadlock(&stuck, HD_CAUSE_NONE, "rank 2 never entered collective 4", "2>0 0-1,3>2");
    works(&twin, 2);
    assert_null(judge(&twin, false));
    assert_verdict(judge(&twin, true), HD_FINDING_HANG, HD_CAUSE_NONE,
                   "rank 2, which others wait for, is busy", "2>none 0-1,3>2");
}

UNIT_TEST(different_collectives)
{
    g_auto(job) stuck = job_of(3), twin = job_of(3);
    for (int32_t rank = 0; rank < 3; rank++) {
        enters(&stuck, rank, rank == 1 ? HEDDLE_MPI_Barrier : HEDDLE_MPI_Allreduce);
        enters(&twin, rank, HEDDLE_MPI_Allreduce);
    }
    assert_deadlock(&stuck, HD_CAUSE_NONE, "rank 1 called MPI_Barrier but ranks 0,2",
                    "1>0,2 0,2>1");
    assert_null(judge(&twin, false));
}

UNIT_TEST(a_receive_from_any_rank)
{
    g_auto(job) stuck = job_of(3), twin = job_of(3);
    for (int32_t rank = 0; rank < 2; rank++) {
        receives(&stuck, rank, HD_ANY, 0);
        receives(&twin, rank, HD_ANY, 0);
    }
    finalizes(&stuck, 2);
    assert_deadlock(&stuck, HD_CAUSE_NONE, "no rank can ever answer", "0>1-2 1>0,2 2>0-1");
    works(&twin, 2);
    assert_null(judge(&twin, false));
}

UNIT_TEST(a_peer_that_died_or_finished_or_is_only_silent)
{
    g_auto(job) made = job_of(2);
    receives(&made, 0, 1, 0);
    rank_of(&made, 1)->exit_record.answered = 0;
    assert_null(judge(&made, false));
    rank_of(&made, 1)->was_killed = true;
    assert_deadlock(&made, HD_CAUSE_DEAD_PROCESS, "rank 0 waits in MPI_Recv from 1", "0>1 1>none");
    rank_of(&made, 1)->exit_record.answered = TOKEN;
    rank_of(&made, 1)->was_killed = false;
    finalizes(&made, 1);
    assert_deadlock(&made, HD_CAUSE_NONE, "rank 1 has called MPI_Finalize", "0>1 1>0");
}

UNIT_TEST(threads_and_their_mutexes)
{
    g_auto(job) own = job_of(1), crossed = job_of(1), twin = job_of(1);
    waits_for_thread(&own, HD_DOING_LOCK, 0);
    assert_deadlock(&own, HD_CAUSE_OWN_LOCK, "locks a mutex that it holds", "0>0");
    waits_for_thread(&crossed, HD_DOING_JOIN, 1);
    waits_for_thread(&crossed, HD_DOING_LOCK, 2);
    waits_for_thread(&crossed, HD_DOING_LOCK, 1);
    assert_deadlock(&crossed, HD_CAUSE_NONE, "threads 1-2 of app each hold",
                    "0>0 0>0(2>1) 0>0(0>1)");
    assert_verdict(crossed.finding->culprit, HD_FINDING_RELATED, HD_CAUSE_NONE, "thread 1",
                   "0>0(1>2)");
    waits_for_thread(&twin, HD_DOING_JOIN, 1);
    waits_for_thread(&twin, HD_DOING_LOCK, 2);
    works(&twin, 0);
    assert_null(judge(&twin, false));
}

UNIT_TEST(a_verdict_is_stored_whole)
{
    g_auto(job) made = job_of(1);
    waits_for_thread(&made, HD_DOING_LOCK, 0);
    waits_for_thread(&made, HD_DOING_JOIN, 0);
    judge(&made, false);
    hd_finding_add_setting(made.finding, "NAME", "\xff");
    g_autoptr(GPtrArray) written = g_ptr_array_new(), read = hd_findings_new();
    g_ptr_array_add(written, made.finding);
    g_autoptr(GByteArray) blob = hd_findings_pack(written);
    assert_true(hd_findings_unpack(blob->data, blob->len, read));
    const hd_finding *copy = read->pdata[0];
    assert_verdict(copy, HD_FINDING_DEADLOCK, HD_CAUSE_OWN_LOCK, made.finding->message,
                   "0>0 0>0(1>0)");
    assert_verdict(copy->culprit, HD_FINDING_RELATED, HD_CAUSE_NONE, "thread 0", "0>0(0>0)");
    assert_true(hd_named_stacks_are_equal(copy->stack, made.finding->stack));
    assert_string_equal(g_array_index(copy->settings, hd_setting, 0).value, "\xff");
    for (guint size = 0; size < blob->len; size++)
        assert_false(hd_findings_unpack(blob->data, size, read));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_of_sends),
        cmocka_unit_test(a_wrong_tag),
        cmocka_unit_test(a_skipped_collective),
        cmocka_unit_test(different_collectives),
        cmocka_unit_test(a_receive_from_any_rank),
        cmocka_unit_test(a_peer_that_died_or_finished_or_is_only_silent),
        cmocka_unit_test(threads_and_their_mutexes),
        cmocka_unit_test(a_verdict_is_stored_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
