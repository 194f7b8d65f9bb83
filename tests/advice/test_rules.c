/* Each rule on made-up facts: a flawed job, and twins on which it must be silent. */
#include "host/advice/advice.h"
#include "host/advice/claims.h"
#include "host/advice/places.h"
#include "host/blame/stored_losses.h"
#include "host/model/job_step.h"
#include "host/store/thread_codec.h"
#include "support/unit.h"

#include <glib/gstdio.h>

#define SECOND 1e9
#define WORKERS 4
#define RUNTIME 10

typedef struct {
    hd_loss_kind loss;
    hd_finding_kind kind;
    hd_cause cause;
    double least_saving; /* in seconds */
    const char *message;
} rule_case;

static const rule_case cases[] = {
    {HD_LOSS_LATE_RANK, HD_FINDING_IMBALANCE, HD_CAUSE_NONE, 0.8,
     "Imbalance: rank 2 keeps others waiting with more work in smooth.\n"
     "They wait 12.0 s in all. Sharing it evenly could save up to 3.00 s (30%)."},
    {HD_LOSS_LATE_THREAD, HD_FINDING_IMBALANCE, HD_CAUSE_NONE, 0.8,
     "Imbalance: threads run out of work while others are still in smooth.\n"
     "They wait 12.0 s in all. Sharing it evenly could save up to 3.00 s (30%)."},
    {HD_LOSS_SERIAL, HD_FINDING_SERIAL, HD_CAUSE_NONE, 0.8,
     "Serial code: one thread runs smooth while the others have no work.\n"
     "They wait 12.0 s in all. Running it in parallel could save up to 3.00 s (30%)."},
    {HD_LOSS_LOCK, HD_FINDING_CONTENTION, HD_CAUSE_LOCK, 0.8,
     "Contention: threads wait for a lock that is held in smooth.\n"
     "They wait 12.0 s in all. Holding it less could save up to 3.00 s (30%)."},
    {HD_LOSS_TRANSFER, HD_FINDING_COMMUNICATION, HD_CAUSE_NONE, 2,
     "Communication: ranks spend time in smooth that no late rank explains.\n"
     "That is 12.0 s in all. Hiding it behind work could save up to 3.00 s (30%)."}};

static hd_id path_of(hd_paths *paths, hd_id parent, const char *name)
{
    hd_id function = hd_paths_add_function(paths, (hd_function){.name = name, .module = "app"});
    hd_site site = {
        .function = function, .file = hd_paths_add_file(paths, "/src/app.c"), .line = 7};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

/* Each worker does `useful` seconds of work, and lacks a processor for that part of it. */
static hd_load load_of(uint64_t workers, double useful, double preempted)
{
    uint64_t useful_ns = (uint64_t)(useful * SECOND),
             own_ns = (uint64_t)(useful * (1 - preempted) * SECOND);
    return (hd_load){.workers = workers,
                     .runtime_ns = (uint64_t)(RUNTIME * SECOND),
                     .useful_ns = workers * useful_ns,
                     .most_useful_ns = useful_ns,
                     .own_ns = workers * own_ns,
                     .busiest_own_ns = own_ns,
                     .runnable_ns = workers * useful_ns,
                     .preempted_ns = workers * (useful_ns - own_ns)};
}

/* Rank 2 makes every worker lose `seconds` in `function`. */
static void lose(hd_losses *losses, hd_paths *paths, hd_loss_kind kind, const char *function,
                 double seconds)
{
    hd_id path = path_of(paths, path_of(paths, 0, "main"), function);
    hd_loss *loss = &losses->kinds[kind];
    double lost_ns = WORKERS * seconds * SECOND;
    loss->total_ns += lost_ns;
    hd_costs_append(loss->costs, &(hd_cost){.path = path, .idle_ns = (uint64_t)lost_ns});
    g_array_append_vals(loss->by_rank, &(hd_rank_loss){2, path, lost_ns}, 1);
}

static GPtrArray *advice_on(hd_loss_kind kind, double seconds, double preempted)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    lose(losses, paths, kind, "smooth", seconds);
    return hd_advice_for(&(hd_facts){.paths = paths,
                                     .load = load_of(WORKERS, RUNTIME - seconds, preempted),
                                     .losses = losses},
                         NULL);
}

static guint count_of_advice(hd_loss_kind kind, double seconds, double preempted)
{
    g_autoptr(GPtrArray) advice = advice_on(kind, seconds, preempted);
    return advice->len;
}

static void assert_is_case(const hd_finding *finding, const rule_case *wanted)
{
    assert_int_equal(finding->kind, wanted->kind);
    assert_int_equal(finding->cause, wanted->cause);
    assert_true(hd_finding_is_advice(finding));
    assert_string_equal(finding->message, wanted->message);
    assert_non_null(hd_finding_cure(finding));
    assert_float_equal(finding->saving_seconds, 3, 1e-6);
    assert_true(hd_rank_set_size(finding->ranks) == 1 && hd_rank_set_contains(finding->ranks, 2));
    assert_string_equal(g_array_index(finding->stack, hd_named_frame, 0).function, "smooth");
}

UNIT_TEST(each_rule_names_its_loss)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) advice = advice_on(cases[i].loss, 3, 0);
        assert_int_equal(advice->len, 1);
        assert_is_case(advice->pdata[0], &cases[i]);
    }
}

UNIT_TEST(each_rule_is_silent_below_its_threshold)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(count_of_advice(cases[i].loss, 1.01 * cases[i].least_saving, 0), 1);
        assert_int_equal(count_of_advice(cases[i].loss, 0.99 * cases[i].least_saving, 0), 0);
    }
}

UNIT_TEST(a_lack_of_processors_explains_every_loss_but_that_of_a_lock)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(count_of_advice(cases[i].loss, 3, 0.3), cases[i].loss == HD_LOSS_LOCK);
}

UNIT_TEST(unequal_work_is_imbalance_even_without_enough_processors)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    lose(losses, paths, HD_LOSS_LATE_THREAD, "smooth", 3);
    hd_facts facts = {.paths = paths, .load = load_of(WORKERS, 7, 0.3), .losses = losses};
    facts.load.busiest_own_ns += (uint64_t)(2 * SECOND);
    g_autoptr(GPtrArray) advice = hd_advice_for(&facts, NULL);
    assert_int_equal(advice->len, 1);
}

UNIT_TEST(a_loss_is_claimed_once)
{
    extern const hd_rule hd_rule_late_ranks;
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    g_autoptr(GPtrArray) findings = hd_findings_new();
    lose(losses, paths, HD_LOSS_LATE_RANK, "smooth", 3);
    hd_facts facts = {.paths = paths, .load = load_of(WORKERS, 7, 0), .losses = losses};
    hd_advice advice = {.findings = findings,
                        .claimed_ns[HD_LOSS_LATE_RANK] = WORKERS * 2 * SECOND};
    for (int time = 0; time < 2; time++)
        assert_true(hd_rule_late_ranks.judge(&facts, &advice, NULL));
    assert_int_equal(findings->len, 1);
    assert_float_equal(((hd_finding *)findings->pdata[0])->saving_seconds, 1, 1e-6);
}

UNIT_TEST(a_claim_at_one_place_leaves_the_others_to_later_rules)
{
    extern const hd_rule hd_rule_late_ranks;
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    g_autoptr(GPtrArray) findings = hd_findings_new();
    lose(losses, paths, HD_LOSS_LATE_RANK, "write_out", 4);
    lose(losses, paths, HD_LOSS_LATE_RANK, "smooth", 2);
    hd_facts facts = {.paths = paths, .load = load_of(WORKERS, 4, 0), .losses = losses};
    hd_advice advice = {.findings = findings};
    g_autoptr(GArray) places =
        hd_costly_places(paths, losses->kinds[HD_LOSS_LATE_RANK].costs, HD_METRIC_IDLE);
    double claimed_ns = 0;
    assert_true(hd_claim_at(&facts, &advice, g_array_index(places, hd_costly_place, 0).through, 1,
                            &claimed_ns, NULL));
    assert_float_equal(claimed_ns / SECOND, WORKERS * 4, 1e-6);
    assert_float_equal(hd_claim_anywhere(&facts, &advice, WORKERS * SECOND) / SECOND, WORKERS,
                       1e-6);
    assert_true(hd_rule_late_ranks.judge(&facts, &advice, NULL));
    assert_int_equal(findings->len, 1);
    const hd_finding *finding = findings->pdata[0];
    assert_string_equal(g_array_index(finding->stack, hd_named_frame, 0).function, "smooth");
    assert_float_equal(finding->saving_seconds, 1, 1e-6);
}

UNIT_TEST(the_three_largest_savings_are_kept)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        lose(losses, paths, cases[i].loss, "smooth", 1 + 0.3 * (double)i);
    g_autoptr(GPtrArray) advice = hd_advice_for(
        &(hd_facts){.paths = paths, .load = load_of(WORKERS, 2, 0), .losses = losses}, NULL);
    assert_int_equal(advice->len, 3);
    for (guint i = 0; i < advice->len; i++)
        assert_int_equal(((hd_finding *)advice->pdata[i])->kind, cases[4 - i].kind);
}

static void add_step(hd_writer *writer, hd_job *job, hd_loss_kind kind, double seconds,
                     hd_ending ending)
{
    hd_job_steps_add(job->steps, job->command)->ranks = WORKERS;
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    g_autoptr(GByteArray) packed = hd_threads_pack(threads);
    for (int32_t rank = 0; rank < WORKERS; rank++) {
        hd_process process = {.load = load_of(1, RUNTIME - seconds, 0),
                              .rank = rank,
                              .samples = {.total = 1000},
                              .host = "here",
                              .program = "app",
                              .step = job->steps->len,
                              .ending = rank == 1 ? ending : HD_ENDING_EXIT};
        hd_writer_add_profile(writer, job->processes->len, HD_METRIC_SAMPLED,
                              hd_buffer_open(packed));
        g_array_append_val(job->processes, process);
    }
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    lose(losses, job->paths, kind, "smooth", seconds);
    hd_losses_write(writer, job->steps->len, losses);
}

UNIT_TEST(each_step_of_a_recording_is_judged_as_it_is_read)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "job.heddle", NULL);
    g_autoptr(hd_writer) writer = hd_writer_new(path);
    g_autoptr(hd_job) job = hd_job_new();
    job->ranks = WORKERS;
    add_step(writer, job, HD_LOSS_LOCK, 1, HD_ENDING_EXIT);
    add_step(writer, job, HD_LOSS_SERIAL, 5, HD_ENDING_SIGNAL);
    add_step(writer, job, HD_LOSS_LATE_RANK, 3, HD_ENDING_EXIT);
    add_step(writer, job, HD_LOSS_SERIAL, 5, HD_ENDING_EXIT);
    hd_finding *hang = hd_finding_of_rank(HD_FINDING_HANG, 0, "Hang.", NULL);
    hang->step = 4;
    g_ptr_array_add(job->findings, hang);
    hd_writer_add_job(writer, &(hd_run){.id = 1, .finished = true, .command = job->command}, job);
    assert_true(hd_writer_finish(writer, true, NULL));

    g_autoptr(hd_recording) recording = hd_recording_open(path, NULL);
    assert_true(g_remove(path) == 0 && g_remove(folder) == 0);
    const GPtrArray *findings = recording->job->findings;
    assert_int_equal(findings->len, 1);
    assert_true(hd_advise(recording, NULL) && hd_advise(recording, NULL));
    const uint32_t steps[] = {4, 3, 1};
    assert_int_equal(findings->len, G_N_ELEMENTS(steps));
    for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
        assert_int_equal(((hd_finding *)findings->pdata[i])->step, steps[i]);
        assert_ptr_equal(hd_job_step_at(recording->job, steps[i])->findings->pdata[0],
                         findings->pdata[i]);
    }
    assert_is_case(findings->pdata[1], &cases[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_names_its_loss),
        cmocka_unit_test(each_rule_is_silent_below_its_threshold),
        cmocka_unit_test(a_lack_of_processors_explains_every_loss_but_that_of_a_lock),
        cmocka_unit_test(unequal_work_is_imbalance_even_without_enough_processors),
        cmocka_unit_test(a_loss_is_claimed_once),
        cmocka_unit_test(a_claim_at_one_place_leaves_the_others_to_later_rules),
        cmocka_unit_test(the_three_largest_savings_are_kept),
        cmocka_unit_test(each_step_of_a_recording_is_judged_as_it_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
