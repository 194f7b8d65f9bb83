/* Blame and advice for made-up jobs, whose sizes and exact values no real run could give. */
#include "host/advice/advice.h"
#include "support/unit.h"

#define SECOND 1e9

/* What one rank did: `common` and `extra` seconds of work, then `calls` collectives or receives. */
typedef struct {
    double common, extra, in_mpi, preempted;
    bool receives;
    uint64_t calls;
    double drawn; /* the stay in one of the calls */
} story;

typedef story teller(int32_t rank);

typedef struct {
    hd_paths *paths;
    hd_id common, extra, barrier, receive;
    hd_path_roles *roles;
    hd_rank_blame *blame;
    hd_losses *losses;
    hd_load load;
    double on_extra, on_common; /* seconds of blame */
    GPtrArray *findings;
} trial;

static hd_id path_of(hd_paths *paths, hd_id parent, const char *name)
{
    hd_id function = hd_paths_add_function(
        paths, (hd_function){.name = name, .module = "app", .kind = hd_kind_of_symbol(name)});
    hd_site site = {
        .function = function, .file = hd_paths_add_file(paths, "/src/app.c"), .line = 7};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

static void add_cost(hd_costs *costs, hd_id path, hd_state state, double seconds, double preempted)
{
    hd_costs_append(costs, &(hd_cost){path, path, state, .time_ns = (uint64_t)(seconds * SECOND),
                                      .cpu_ns = (uint64_t)(seconds * (1 - preempted) * SECOND),
                                      .samples = 1});
}

static void judge(trial *run, const hd_rank_waits *waits, story told)
{
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    hd_costs *costs = hd_thread_profiles_add(threads, HD_BASIC_METRICS)->costs;
    add_cost(costs, run->common, HD_STATE_WORK, told.common, told.preempted);
    add_cost(costs, run->extra, HD_STATE_WORK, told.extra, told.preempted);
    add_cost(costs, told.receives ? run->receive : run->barrier, HD_STATE_MPI, told.in_mpi, 0);
    hd_load load = hd_load_of(run->roles, threads, NULL);
    hd_load_add(&run->load, &load);
    g_auto(hd_rank_charges) charges = hd_rank_blame_judge(run->blame, waits, threads);
    hd_losses_add_rank(run->losses, waits->rank, &charges);
    run->on_common += (double)hd_cost_at(costs, 0)->idle_ns / SECOND;
    run->on_extra += (double)hd_cost_at(costs, 1)->idle_ns / SECOND;
}

static void visit(trial *run, int32_t rank, int32_t ranks, story told, bool surveys)
{
    uint64_t calls = MAX(told.calls, 1);
    double lead_ns = (told.common + told.extra) * SECOND;
    hd_round_record round = {.comm = 1,
                             .members = (uint32_t)ranks,
                             .calls = calls,
                             .stay_ns = (uint64_t)(told.in_mpi * SECOND),
                             .drawn_stay_ns = (uint64_t)(told.drawn * SECOND),
                             .lead_ns = (uint64_t)lead_ns,
                             .lead_own_ns = (uint64_t)(lead_ns * (1 - told.preempted))};
    g_autoptr(GArray) lead_ups = g_array_new(FALSE, FALSE, sizeof(hd_lead_up));
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(hd_sighting));
    g_autoptr(GArray) work = hd_amounts_new();
    g_autoptr(GArray) peers = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_array_append_vals(peers, &(int32_t){(rank + 1) % ranks}, 1);
    hd_activities *activities = hd_rank_blame_activities(run->blame);
    hd_amounts_add(work, hd_activity_of(activities, run->common), told.common * SECOND);
    hd_amounts_add(work, hd_activity_of(activities, run->extra), told.extra * SECOND);
    for (guint i = 0; !told.receives && i < work->len; i++) {
        const hd_amount *amount = &g_array_index(work, hd_amount, i);
        g_array_append_vals(lead_ups, &(hd_lead_up){0, amount->activity, amount->ns}, 1);
    }
    hd_rank_waits waits = {.process = (uint32_t)rank,
                           .rank = rank,
                           .threads_held = 1,
                           .rounds = &round,
                           .round_count = !told.receives,
                           .lead_ups = lead_ups,
                           .work = work,
                           .sightings = sightings,
                           .exchange_ns = told.in_mpi * SECOND,
                           .calls = (double)calls,
                           .peers = peers};
    if (surveys)
        hd_rank_blame_survey(run->blame, &waits);
    else
        judge(run, &waits, told);
}

static trial try_job(int32_t ranks, teller *tell)
{
    trial run = {.paths = hd_paths_new()};
    hd_id top = path_of(run.paths, 0, "main");
    run.common = path_of(run.paths, top, "common");
    run.extra = path_of(run.paths, top, "extra");
    run.barrier = path_of(run.paths, top, "MPI_Barrier");
    run.receive = path_of(run.paths, top, "MPI_Recv");
    run.roles = hd_path_roles_new(run.paths);
    run.blame = hd_rank_blame_new(run.roles, ranks);
    run.losses = hd_losses_new(run.roles);
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t rank = 0; rank < ranks; rank++)
            visit(&run, rank, ranks, tell(rank), pass == 0);
    }
    run.findings = hd_advice_for(
        &(hd_facts){.paths = run.paths, .load = run.load, .losses = run.losses}, NULL);
    return run;
}

static void clear_trial(trial *run)
{
    g_ptr_array_unref(run->findings);
    hd_losses_free(run->losses);
    hd_rank_blame_free(run->blame);
    hd_path_roles_free(run->roles);
    hd_paths_free(run->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, clear_trial)

static void assert_advice(const trial *run, const char *kind, const char *ranks,
                          const char *function, double saving)
{
    assert_int_equal(run->findings->len, 1);
    const hd_finding *finding = g_ptr_array_index(run->findings, 0);
    assert_string_equal(hd_finding_kind_name(finding->kind), kind);
    g_autofree char *list = hd_rank_set_format(finding->ranks);
    assert_string_equal(list, ranks);
    assert_string_equal(g_array_index(finding->stack, hd_named_frame, 0).function, function);
    assert_float_equal(finding->saving_seconds, saving, 0.01);
}

static story one_late_to_a_barrier(int32_t rank)
{
    return (story){.common = 2, .extra = rank == 77777, .in_mpi = 0.01 + (rank != 77777)};
}

static story one_late_in_a_ring(int32_t rank)
{
    story told = one_late_to_a_barrier(rank);
    double jitter = rank % 5 * 1e-5;
    told.common += jitter;
    told.in_mpi -= jitter;
    told.receives = true;
    told.calls = 1000;
    return told;
}

UNIT_TEST(one_late_rank_is_found_among_a_hundred_thousand)
{
    teller *const stories[] = {one_late_to_a_barrier, one_late_in_a_ring};
    for (size_t i = 0; i < G_N_ELEMENTS(stories); i++) {
        g_auto(trial) run = try_job(100000, stories[i]);
        assert_float_equal(run.on_extra, 99999, 100);
        assert_advice(&run, "imbalance", "77777", "extra", 1);
    }
}

static story graded(int32_t rank)
{
    return (story){.common = 1, .extra = rank, .in_mpi = 4 - rank};
}

UNIT_TEST(efficiencies_are_those_of_pop)
{
    g_auto(trial) run = try_job(4, graded);
    hd_efficiency efficiency;
    assert_true(hd_efficiency_of(&run.load, &efficiency));
    assert_float_equal(efficiency.load_balance, 2.5 / 4, 1e-6);
    assert_float_equal(efficiency.communication, 4.0 / 5, 1e-6);
    assert_float_equal(efficiency.parallel, 2.5 / 5, 1e-6);
    assert_float_equal(run.on_extra, 3 + 2 + 1, 1e-6);
    assert_float_equal(run.on_common, 0, 1e-6);
}

static story slow_messages(G_GNUC_UNUSED int32_t rank)
{
    return (story){.common = 1, .in_mpi = 1, .receives = true, .calls = 1000000};
}

UNIT_TEST(equal_stays_are_communication_and_no_ranks_fault)
{
    g_auto(trial) run = try_job(8, slow_messages);
    assert_float_equal(run.on_common, 0, 1e-6);
    assert_advice(&run, "communication", "0-7", "MPI_Recv", 1);
}

static story late_at_random(int32_t rank)
{
    return (story){.common = 2, .in_mpi = 1, .calls = 1000, .drawn = rank ? 0.002 : 0};
}

UNIT_TEST(lateness_that_cancels_in_the_sums_is_no_communication)
{
    g_auto(trial) run = try_job(2, late_at_random);
    assert_float_equal(run.on_common, 2, 1e-6);
    assert_advice(&run, "imbalance", "0", "common", 1);
}

static story one_shares_its_processor(int32_t rank)
{
    return rank ? (story){.common = 1, .in_mpi = 1} : (story){.common = 2, .preempted = 0.5};
}

UNIT_TEST(a_rank_that_lacked_a_processor_is_blamed_but_gives_no_advice)
{
    g_auto(trial) run = try_job(2, one_shares_its_processor);
    assert_float_equal(run.on_common, 1, 1e-6);
    assert_int_equal(run.findings->len, 0);
}

UNIT_TEST(noise_cancels_inside_a_part_that_all_did_equally)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    hd_activities *activities = hd_activities_new(paths);
    hd_id top = path_of(paths, 0, "main"), solve = path_of(paths, top, "solve");
    hd_id extra = hd_activity_of(activities, path_of(paths, top, "extra"));
    g_autoptr(GArray) differences = hd_amounts_new();
    g_autoptr(GArray) shares = hd_amounts_new();
    hd_amounts_add(differences, extra, 100);
    for (int i = 0; i < 200; i++) {
        g_autofree char *name = g_strdup_printf("kernel%d", i);
        hd_amounts_add(differences, hd_activity_of(activities, path_of(paths, solve, name)),
                       i % 2 ? 5 : -5);
    }
    assert_float_equal(hd_split_excess(activities, differences, shares), 100, 1e-6);
    assert_int_equal(shares->len, 1);
    assert_int_equal(g_array_index(shares, hd_amount, 0).activity, extra);
    hd_activities_free(activities);
}

static void threads_that_only_start_and_sleep_are_no_team(void **state)
{
    (void)state;
    g_auto(trial) run = try_job(2, one_late_to_a_barrier);
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    for (int seconds = 0; seconds < 3; seconds++) {
        hd_costs *costs = hd_thread_profiles_add(threads, HD_BASIC_METRICS)->costs;
        add_cost(costs, run.common, HD_STATE_WORK, 0.001, 0);
        add_cost(costs, run.extra, HD_STATE_BLOCKED, seconds, 1);
    }
    assert_int_equal(hd_load_of(run.roles, threads, NULL).workers, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_late_rank_is_found_among_a_hundred_thousand),
        cmocka_unit_test(efficiencies_are_those_of_pop),
        cmocka_unit_test(equal_stays_are_communication_and_no_ranks_fault),
        cmocka_unit_test(lateness_that_cancels_in_the_sums_is_no_communication),
        cmocka_unit_test(a_rank_that_lacked_a_processor_is_blamed_but_gives_no_advice),
        cmocka_unit_test(noise_cancels_inside_a_part_that_all_did_equally),
        cmocka_unit_test(threads_that_only_start_and_sleep_are_no_team),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
