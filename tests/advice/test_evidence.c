/* What the rules ask of a place before they name it, and what they promise there. */
#include "core/format/mpi_table.h"
#include "host/advice/advice.h"
#include "support/unit.h"

#include <string.h>

#define SECOND 1e9
#define RUNTIME 10.0
#define LIBC "/lib/libc.so.6"

/* Two workers for ten seconds. */
typedef hd_facts job;

static job job_with(double useful, double runnable)
{
    return (job){.paths = hd_paths_new(),
                 .losses = hd_losses_new(NULL),
                 .costs = hd_costs_new(HD_BASIC_METRICS),
                 .load = {.workers = 2,
                          .runtime_ns = (uint64_t)(RUNTIME * SECOND),
                          .useful_ns = (uint64_t)(2 * useful * SECOND),
                          .most_useful_ns = (uint64_t)(useful * SECOND),
                          .own_ns = (uint64_t)(2 * useful * SECOND),
                          .busiest_own_ns = (uint64_t)(useful * SECOND),
                          .runnable_ns = (uint64_t)(2 * runnable * SECOND)}};
}

static void clear_job(job *made)
{
    hd_paths_free((hd_paths *)made->paths);
    hd_losses_free(made->losses);
    hd_costs_unref(made->costs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job, clear_job)

static hd_id call(const job *made, hd_id parent, const char *name, const char *module)
{
    hd_paths *paths = (hd_paths *)made->paths;
    hd_function function = {.name = name, .module = module, .kind = hd_kind_of_symbol(name)};
    hd_site site = {.function = hd_paths_add_function(paths, function),
                    .file = hd_paths_add_file(paths, strcmp(module, "app") ? NULL : "/src/app.c"),
                    .line = 7};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

static hd_id in_main(const job *made, const char *name)
{
    return call(made, call(made, 0, "main", "app"), name, "app");
}

static void spend(job *made, hd_id path, hd_state state, double seconds)
{
    uint64_t ns = (uint64_t)(seconds * SECOND);
    hd_costs_append(made->costs, &(hd_cost){path, path, state, .time_ns = ns,
                                            .cpu_ns = state == HD_STATE_BLOCKED ? 0 : ns});
    made->account.ns[HD_TIME_RUNTIME] += state == HD_STATE_OVERHEAD ? ns : 0;
}

static void lose(job *made, hd_loss_kind kind, int32_t rank, hd_id path, double seconds)
{
    hd_loss *loss = &made->losses->kinds[kind];
    loss->total_ns += seconds * SECOND;
    hd_costs_append(loss->costs, &(hd_cost){.path = path, .idle_ns = (uint64_t)(seconds * SECOND)});
    g_array_append_vals(loss->by_rank, &(hd_rank_loss){rank, path, seconds * SECOND}, 1);
}

static void assert_advice(const job *made, hd_finding_kind kind, const char *function,
                          double saving)
{
    g_autoptr(GPtrArray) advice = hd_advice_for(made, NULL);
    assert_int_equal(advice->len, 1);
    const hd_finding *finding = advice->pdata[0];
    assert_int_equal(finding->kind, kind);
    assert_string_equal(g_array_index(finding->stack, hd_named_frame, 0).function, function);
    assert_float_equal(finding->saving_seconds, saving, 1e-3);
    assert_non_null(finding->cure);
}

static void assert_silent(const job *made)
{
    g_autoptr(GPtrArray) advice = hd_advice_for(made, NULL);
    assert_int_equal(advice->len, 0);
}

UNIT_TEST(a_function_is_promised_only_its_own_part)
{
    g_auto(job) made = job_with(6, 6);
    lose(&made, HD_LOSS_SERIAL, 0, call(&made, in_main(&made, "heat"), "sin", "/lib/libm.so.6"), 4);
    lose(&made, HD_LOSS_SERIAL, 0, in_main(&made, "read"), 2);
    lose(&made, HD_LOSS_SERIAL, 0, in_main(&made, "sort"), 2);
    assert_advice(&made, HD_FINDING_SERIAL, "heat", 2);
}

UNIT_TEST(no_cure_saves_more_than_its_function_takes)
{
    g_auto(job) made = job_with(6, 6);
    lose(&made, HD_LOSS_LATE_RANK, 0, in_main(&made, "heat"), 8);
    spend(&made, in_main(&made, "heat"), HD_STATE_WORK, 3);
    assert_advice(&made, HD_FINDING_IMBALANCE, "heat", 1.5);
}

UNIT_TEST(jitter_between_equal_threads_is_no_imbalance)
{
    g_auto(job) made = job_with(8.5, 8.5);
    lose(&made, HD_LOSS_LATE_THREAD, 0, in_main(&made, "forces"), 3);
    spend(&made, in_main(&made, "forces"), HD_STATE_WORK, 17);
    assert_silent(&made);
    made.load.busiest_own_ns = made.load.most_useful_ns = made.load.runtime_ns;
    assert_advice(&made, HD_FINDING_IMBALANCE, "forces", 1.5);
}

UNIT_TEST(in_a_short_run_a_rank_that_is_a_little_late_may_have_a_slower_core)
{
    const hd_loss_kind kinds[] = {HD_LOSS_LATE_RANK, HD_LOSS_LATE_THREAD};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(job) made = job_with(7.5, 7.5);
        made.load.runtime_ns = made.load.busiest_own_ns = (uint64_t)(9 * SECOND);
        lose(&made, kinds[i], 0, in_main(&made, "forces"), 3);
        spend(&made, in_main(&made, "forces"), HD_STATE_WORK, 12);
        assert_advice(&made, HD_FINDING_IMBALANCE, "forces", 1.5);
        spend(&made, in_main(&made, "forces"), HD_STATE_WORK, 3.5);
        assert_silent(&made);
    }
}

UNIT_TEST(in_a_short_run_a_brief_delay_may_be_a_pause_of_the_core)
{
    g_auto(job) made = job_with(8, 8);
    made.load.runtime_ns = made.load.busiest_own_ns = (uint64_t)(9 * SECOND);
    lose(&made, HD_LOSS_LATE_THREAD, 0, in_main(&made, "mesh"), 1.2);
    lose(&made, HD_LOSS_LATE_THREAD, 0, in_main(&made, "update"), 0.6);
    spend(&made, in_main(&made, "mesh"), HD_STATE_WORK, 2);
    assert_silent(&made);
    made.load.runtime_ns = (uint64_t)(RUNTIME * SECOND);
    assert_advice(&made, HD_FINDING_IMBALANCE, "mesh", 0.6);
}

UNIT_TEST(waits_in_very_short_loops_are_no_imbalance)
{
    g_auto(job) made = job_with(7, 8);
    lose(&made, HD_LOSS_LATE_THREAD, 0, in_main(&made, "pressure"), 3);
    spend(&made, in_main(&made, "pressure"), HD_STATE_WORK, 5);
    assert_advice(&made, HD_FINDING_IMBALANCE, "pressure", 1.5);
    spend(&made, in_main(&made, "pressure"), HD_STATE_OVERHEAD, 2);
    assert_silent(&made);
}

UNIT_TEST(overhead_is_told_unless_processors_were_lacking)
{
    g_auto(job) made = job_with(4, 10);
    spend(&made, in_main(&made, "spawn"), HD_STATE_WORK, 8);
    spend(&made, in_main(&made, "spawn"), HD_STATE_OVERHEAD, 12);
    assert_advice(&made, HD_FINDING_OVERHEAD, "spawn", 6);
    made.load.preempted_ns = made.load.runnable_ns / 2;
    assert_silent(&made);
}

UNIT_TEST(sleep_is_told_unless_it_is_a_bystanders)
{
    g_auto(job) made = job_with(10, 2);
    spend(&made, call(&made, in_main(&made, "nap"), "usleep", LIBC), HD_STATE_BLOCKED, 16);
    assert_advice(&made, HD_FINDING_SLEEP, "nap", 8);
    spend(&made, call(&made, in_main(&made, "input"), "read", LIBC), HD_STATE_BLOCKED, 16);
    assert_silent(&made);

    g_auto(job) busy = job_with(10, 10);
    spend(&busy, call(&busy, in_main(&busy, "nap"), "usleep", LIBC), HD_STATE_BLOCKED, 10);
    assert_silent(&busy);
}

/* The function also works, at a line that keeps nobody waiting. */
static job job_resting_in(const char *function, hd_loss_kind kind)
{
    job made = job_with(7, 7);
    hd_id step = in_main(&made, "step"), rest = call(&made, step, function, LIBC);
    spend(&made, step, HD_STATE_WORK, 8);
    spend(&made, rest, HD_STATE_BLOCKED, 6);
    lose(&made, kind, 0, rest, 6);
    return made;
}

UNIT_TEST(a_wait_for_input_is_no_work_to_share)
{
    g_auto(job) serial = job_resting_in("read", HD_LOSS_SERIAL);
    g_auto(job) team = job_resting_in("waitpid", HD_LOSS_LATE_THREAD);
    assert_silent(&serial);
    assert_silent(&team);
    g_auto(job) ranks = job_resting_in("read", HD_LOSS_LATE_RANK);
    assert_advice(&ranks, HD_FINDING_IMBALANCE, "step", 0);
}

UNIT_TEST(serial_code_is_promised_only_the_part_that_works)
{
    g_auto(job) made = job_with(7, 5);
    hd_id step = in_main(&made, "step"), input = call(&made, step, "read", LIBC);
    spend(&made, step, HD_STATE_WORK, 4);
    spend(&made, input, HD_STATE_BLOCKED, 2);
    lose(&made, HD_LOSS_SERIAL, 0, step, 4);
    lose(&made, HD_LOSS_SERIAL, 0, input, 2);
    assert_advice(&made, HD_FINDING_SERIAL, "step", 2);
}

UNIT_TEST(a_sleep_is_seen_in_a_function_that_mostly_works)
{
    g_auto(job) made = job_resting_in("usleep", HD_LOSS_LATE_THREAD);
    g_autoptr(GPtrArray) advice = hd_advice_for(&made, NULL);
    assert_int_equal(advice->len, 1);
    assert_int_equal(((hd_finding *)advice->pdata[0])->cause, HD_CAUSE_SLEEP);
}

UNIT_TEST(work_is_not_promised_to_more_threads_than_have_processors)
{
    g_auto(job) made = job_with(3, 3);
    made.load.workers = 8;
    lose(&made, HD_LOSS_SERIAL, 0, in_main(&made, "sort"), 7 * 4);
    spend(&made, in_main(&made, "sort"), HD_STATE_WORK, 4);
    assert_advice(&made, HD_FINDING_SERIAL, "sort", 3.5);

    g_autoptr(hd_misplacements) placement = hd_misplacements_new();
    hd_misplacement *crowding = &placement->kinds[HD_MISPLACED_OVERSUBSCRIBED];
    placement->hosts = crowding->hosts = 1;
    crowding->worst = (hd_evidence){.threads = 8, .processes = 1, .most_threads = 8};
    hd_mask_add(&crowding->worst.processors, 0);
    hd_mask_add(&crowding->worst.processors, 1);
    made.placement = placement;
    g_autoptr(GPtrArray) advice = hd_advice_for(&made, NULL);
    assert_int_equal(advice->len, 2);
    assert_float_equal(((hd_finding *)advice->pdata[0])->saving_seconds, 2, 1e-3);
    assert_non_null(strstr(((hd_finding *)advice->pdata[1])->message, "may gain little"));
}

/* Both ranks spend six seconds in those calls. */
static void assert_messages(const char *function, uint64_t calls, uint64_t bytes_each,
                            hd_cause cause, const char *cure)
{
    g_auto(job) made = job_with(4, 10);
    hd_id caller = in_main(&made, "swap"), path = call(&made, caller, function, "/lib/libmpi.so");
    lose(&made, HD_LOSS_TRANSFER, 0, path, 6);
    lose(&made, HD_LOSS_TRANSFER, 1, path, 6);
    spend(&made, path, HD_STATE_MPI, 12);
    g_autoptr(hd_mpi_profile) profile = hd_mpi_profile_new();
    hd_mpi_profile_add(profile, &(hd_mpi_tally){.function = hd_mpi_function_named(function),
                                                .site = hd_paths_path(made.paths, caller)->site,
                                                .calls = calls,
                                                .bytes = calls * bytes_each,
                                                .sizes = {calls}});
    made.mpi = profile;
    assert_advice(&made, HD_FINDING_COMMUNICATION, function, 6);
    g_autoptr(GPtrArray) advice = hd_advice_for(&made, NULL);
    const hd_finding *finding = advice->pdata[0];
    assert_int_equal(finding->cause, cause);
    assert_non_null(strstr(finding->cure, cure));
}

UNIT_TEST(the_size_and_the_pace_of_messages_choose_the_cure)
{
    assert_messages("MPI_Sendrecv", 12000000, 8, HD_CAUSE_SMALL_MESSAGES, "into one message");
    assert_messages("MPI_Allreduce", 12000000, 8, HD_CAUSE_SMALL_MESSAGES, "to one call");
    assert_messages("MPI_Sendrecv", 12000, 1000000, HD_CAUSE_LARGE_MESSAGES, "Send only");
    assert_messages("MPI_Sendrecv", 1200, 8, HD_CAUSE_NONE, "MPI_Isend");
}

UNIT_TEST(a_chain_is_told_unless_processors_were_lacking)
{
    g_auto(job) made = job_with(5, 10);
    lose(&made, HD_LOSS_CHAIN, 0, in_main(&made, "sweep"), 4);
    lose(&made, HD_LOSS_CHAIN, 1, in_main(&made, "sweep"), 4);
    lose(&made, HD_LOSS_LATE_RANK, 1, in_main(&made, "sweep"), 2);
    lose(&made, HD_MESSAGE_WAITS, 1, in_main(&made, "MPI_Recv"), 5);
    assert_advice(&made, HD_FINDING_SERIALISATION, "MPI_Recv", 5);
    made.load.preempted_ns = made.load.runnable_ns / 2;
    assert_silent(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_is_promised_only_its_own_part),
        cmocka_unit_test(no_cure_saves_more_than_its_function_takes),
        cmocka_unit_test(jitter_between_equal_threads_is_no_imbalance),
        cmocka_unit_test(in_a_short_run_a_rank_that_is_a_little_late_may_have_a_slower_core),
        cmocka_unit_test(in_a_short_run_a_brief_delay_may_be_a_pause_of_the_core),
        cmocka_unit_test(waits_in_very_short_loops_are_no_imbalance),
        cmocka_unit_test(overhead_is_told_unless_processors_were_lacking),
        cmocka_unit_test(sleep_is_told_unless_it_is_a_bystanders),
        cmocka_unit_test(a_wait_for_input_is_no_work_to_share),
        cmocka_unit_test(serial_code_is_promised_only_the_part_that_works),
        cmocka_unit_test(a_sleep_is_seen_in_a_function_that_mostly_works),
        cmocka_unit_test(work_is_not_promised_to_more_threads_than_have_processors),
        cmocka_unit_test(the_size_and_the_pace_of_messages_choose_the_cure),
        cmocka_unit_test(a_chain_is_told_unless_processors_were_lacking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
