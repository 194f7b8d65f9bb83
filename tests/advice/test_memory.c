/* Growth in made-up histories, and the rules on memory with made-up facts. */
#include "core/metrics/list.h"
#include "core/tally/memory_series.h"
#include "host/advice/advice.h"
#include "host/memory/history.h"
#include "support/unit.h"

#include <string.h>

#define SECOND 1000000000ULL
#define MB 1000000ULL
#define RUNTIME 10
#define RANKS 2

static hd_paths *paths;
static hd_id in_main, in_setup, in_step;

static hd_id path_in(const char *module, hd_id parent, const char *name)
{
    hd_site site = {
        .function = hd_paths_add_function(paths, (hd_function){.name = name, .module = module}),
        .file = hd_paths_add_file(paths, strcmp(module, "app") == 0 ? "/src/app.c" : NULL)};
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

static hd_id in_libc(hd_id parent, const char *name)
{
    return path_in("/lib/libc.so.6", parent, name);
}

/* `megabytes` gives the size at each hundredth of the run. Readings go through the real series. */
static hd_growth growth_of(uint64_t (*megabytes)(uint64_t percent), uint64_t setup_percent)
{
    hd_memory_history history = {0};
    for (uint64_t percent = 0, most = 0; percent < 100; percent++) {
        uint64_t bytes = megabytes(percent) * MB, now_ns = percent * RUNTIME * SECOND / 100;
        hd_id path = in_libc(percent < setup_percent ? in_setup : in_step, "memset");
        hd_memory_series_add(history.periods, &history.period_ns, now_ns,
                             (hd_memory_period){bytes, bytes, bytes - MIN(most, bytes), path, 0});
        most = MAX(most, bytes);
        history.count = (uint32_t)(now_ns / history.period_ns) + 1;
    }
    return hd_steady_growth(paths, &history);
}

static uint64_t leak(uint64_t percent)
{
    return 50 + 10 * percent;
}

static uint64_t leak_after_filling(uint64_t percent)
{
    return 200 * MIN(percent, 35) + 10 * percent + 1;
}

static uint64_t leak_below_scratch(uint64_t percent)
{
    return leak(percent) + percent % 5 * 100;
}

static uint64_t filling(uint64_t percent)
{
    return 50 + 100 * MIN(percent, 60);
}

static uint64_t two_phases(uint64_t percent)
{
    return percent < 70 ? 1000 : 3000;
}

UNIT_TEST(a_leak_has_its_pace_and_its_path)
{
    uint64_t (*const shapes[])(uint64_t) = {leak, leak_after_filling, leak_below_scratch};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        hd_growth growth = growth_of(shapes[i], 35);
        assert_in_range(growth.bytes * SECOND / MAX(growth.ns, 1), 85 * MB, 115 * MB);
        assert_int_equal(growth.path, in_step);
    }
}

UNIT_TEST(filling_and_phases_are_no_growth)
{
    assert_int_equal(growth_of(filling, 60).bytes, 0);
    assert_int_equal(growth_of(two_phases, 0).bytes, 0);
}

#define PERIODS 48
#define BRIEF (SECOND * 7 / 10)

static hd_id at_line(uint32_t line)
{
    hd_site site = *hd_path_site(paths, in_step);
    site.line = line;
    return hd_paths_add_path(paths, in_main, hd_paths_add_site(paths, site));
}

/* Each period fills 5 MB, in a library that the line from `line_of` calls. Each block
 * takes `block` periods to fill; with 0 there is one array, which doubles. One period in `sampled`
 * has a sample. */
static uint64_t growth_of_lines(uint64_t life_ns, uint32_t (*line_of)(uint32_t period),
                                uint32_t block, uint32_t sampled)
{
    hd_memory_history history = {.period_ns = life_ns / PERIODS, .count = PERIODS};
    for (uint32_t i = 0; i < PERIODS; i++) {
        uint32_t filled = i + 1;
        bool is_seen = filled % sampled == 0;
        uint64_t allocated =
            block ? (filled + block - 1) / block * block : 1U << g_bit_storage(filled);
        hd_id path = path_in("/usr/lib/_umath.so", at_line(line_of(i)), i % 2 ? "sin" : "cos");
        history.periods[i] =
            (hd_memory_period){(30 + 5 * filled) * MB, (40 + 5 * allocated) * MB,
                               is_seen ? 5 * MB * sampled : 0, is_seen ? path : 0, 0};
    }
    return hd_steady_growth(paths, &history).bytes;
}

static uint32_t one_line(G_GNUC_UNUSED uint32_t period)
{
    return 7;
}

static uint32_t six_lines_in_turn(uint32_t period)
{
    return 1 + period / 8;
}

static uint32_t a_line_each(uint32_t period)
{
    return 1 + period;
}

static uint32_t three_lines_in_a_loop(uint32_t period)
{
    return 1 + period / 2 % 3;
}

static uint32_t scattered_lines(uint32_t period)
{
    return 1 + period * 37 % 101;
}

UNIT_TEST(arrays_that_fill_until_the_end_are_no_growth)
{
    const uint64_t lives[] = {BRIEF, 100 * SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(lives); i++) {
        assert_int_equal(growth_of_lines(lives[i], six_lines_in_turn, 8, 1), 0);
        assert_int_equal(growth_of_lines(lives[i], six_lines_in_turn, 4, 1), 0);
        assert_int_equal(growth_of_lines(lives[i], a_line_each, 1, 1), 0);
    }
}

UNIT_TEST(lines_that_come_back_for_more_are_growth)
{
    const uint64_t lives[] = {BRIEF, 100 * SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(lives); i++) {
        assert_true(growth_of_lines(lives[i], one_line, 1, 1));
        assert_true(growth_of_lines(lives[i], one_line, 8, 1));
        assert_true(growth_of_lines(lives[i], one_line, 0, 1));
        assert_true(growth_of_lines(lives[i], six_lines_in_turn, 1, 1));
        assert_true(growth_of_lines(lives[i], three_lines_in_a_loop, 2, 1));
        assert_true(growth_of_lines(lives[i], scattered_lines, 1, 1));
    }
}

UNIT_TEST(a_leak_that_few_samples_saw_is_growth)
{
    assert_true(growth_of_lines(BRIEF, one_line, 1, 16));
    assert_true(growth_of_lines(BRIEF, one_line, 2, 4));
    assert_int_equal(growth_of_lines(BRIEF, six_lines_in_turn, 8, 4), 0);
}

typedef struct {
    hd_metrics *metrics;
    hd_costs *costs;
    hd_losses *losses;
    hd_memory_use uses[RANKS];
} job;

static job job_new(void)
{
    job made = {.metrics = hd_metrics_new(), .losses = hd_losses_new(NULL)};
    hd_metrics_add(made.metrics, &hd_metric_faults);
    hd_metrics_add(made.metrics, &hd_metric_refault);
    made.costs = hd_costs_new(made.metrics->len);
    for (int32_t rank = 0; rank < RANKS; rank++)
        made.uses[rank] = (hd_memory_use){.rank = rank,
                                          .host = "node",
                                          .end_ns = RUNTIME * SECOND,
                                          .peak_bytes = 1000 * MB,
                                          .faults = 250000,
                                          .page_bytes = 4096,
                                          .filling_ns = SECOND / 2,
                                          .limit = {4000 * MB, HD_LIMIT_CGROUP, 1}};
    return made;
}

static void spend(job *made, hd_id path, hd_state state, uint64_t seconds, uint64_t faults,
                  uint64_t refault_seconds)
{
    uint64_t *values = hd_cost_values(hd_costs_append(
        made->costs, &(hd_cost){.path = path,
                                .state = state,
                                .time_ns = seconds * SECOND,
                                .cpu_ns = state == HD_STATE_WORK ? seconds * SECOND : 0}));
    values[HD_BASIC_METRICS] = faults;
    values[HD_BASIC_METRICS + 1] = refault_seconds * SECOND;
}

/* Frees the job. Returns its only finding, or NULL. */
static hd_finding *advice_on(job *made)
{
    g_autoptr(GArray) memory = g_array_new(FALSE, FALSE, sizeof(hd_memory_use));
    hd_facts facts = {.paths = paths,
                      .load = {.workers = RANKS,
                               .runtime_ns = RUNTIME * SECOND,
                               .useful_ns = 15 * SECOND,
                               .most_useful_ns = RUNTIME * SECOND},
                      .losses = made->losses,
                      .costs = made->costs,
                      .metrics = made->metrics,
                      .memory = g_array_append_vals(memory, made->uses, RANKS)};
    g_autoptr(GPtrArray) advice = hd_advice_for(&facts, NULL);
    g_array_unref(made->metrics);
    hd_costs_unref(made->costs);
    hd_losses_free(made->losses);
    assert_in_range(advice->len, 0, 1);
    return advice->len ? g_ptr_array_steal_index(advice, 0) : NULL;
}

static void assert_is_at_step(const hd_finding *finding, hd_cause cause)
{
    assert_int_equal(finding->cause, cause);
    assert_true(hd_rank_set_size(finding->ranks) == 1 && hd_rank_set_contains(finding->ranks, 1));
    assert_string_equal(g_array_index(finding->stack, hd_named_frame, 0).function, "step");
}

/* Rank 1 spends 3 s in repeated faults, and 1 s at `release` unless that is 0. Rank 0 waits. */
static job churning(hd_id release)
{
    job made = job_new();
    hd_id fill = in_libc(in_step, "memset");
    made.uses[1].faults = 3000000;
    made.uses[1].refault_ns = 3 * SECOND;
    made.uses[1].refault_path = fill;
    spend(&made, fill, HD_STATE_WORK, 3, 3000000, 3);
    if (!release)
        return made;
    spend(&made, release, HD_STATE_WORK, 1, 0, 0);
    hd_loss *late = &made.losses->kinds[HD_LOSS_LATE_RANK];
    late->total_ns = 4.0 * SECOND;
    hd_costs_append(late->costs, &(hd_cost){.path = fill, .idle_ns = 4 * SECOND});
    g_array_append_vals(late->by_rank, &(hd_rank_loss){.rank = 1, .path = fill, .ns = 4.0 * SECOND},
                        1);
    return made;
}

UNIT_TEST(reallocation_claims_the_waits_that_it_causes)
{
    job made = churning(in_libc(in_libc(in_main, "free"), "__GI_munmap"));
    g_autoptr(hd_finding) finding = advice_on(&made);
    assert_is_at_step(finding, HD_CAUSE_REALLOCATION);
    assert_float_equal(finding->saving_seconds, 4, 1e-3);
    assert_int_equal(finding->settings->len, 3);
}

UNIT_TEST(no_setting_is_offered_for_the_programs_own_munmap)
{
    job made = churning(in_libc(in_main, "munmap"));
    g_autoptr(hd_finding) finding = advice_on(&made);
    assert_int_equal(finding->settings->len, 0);
}

UNIT_TEST(faults_without_giving_back_are_no_reallocation)
{
    job made = churning(0);
    assert_null(advice_on(&made));
}

UNIT_TEST(untimed_faults_get_no_saving)
{
    job made = job_new();
    made.uses[1].faults = 8000000;
    made.uses[1].kernel_ns = 5 * SECOND;
    made.uses[1].fallen_bytes = 3000 * MB;
    spend(&made, in_step, HD_STATE_WORK, 1, 8000000, 0);
    g_autoptr(hd_finding) finding = advice_on(&made);
    assert_is_at_step(finding, HD_CAUSE_REALLOCATION);
    assert_true(finding->saving_seconds == 0);
}

static hd_finding *advice_on_sleep(hd_id path, uint64_t swapped_bytes)
{
    job made = job_new();
    made.uses[1].swapped_bytes = swapped_bytes;
    made.uses[1].major_faults = 40000;
    spend(&made, path, HD_STATE_WORK, 1, 40000, 0);
    spend(&made, path, HD_STATE_BLOCKED, 6, 0, 0);
    return advice_on(&made);
}

UNIT_TEST(swapping_needs_swap_and_a_sleep_in_faults)
{
    g_autoptr(hd_finding) finding = advice_on_sleep(in_step, 500 * MB);
    assert_is_at_step(finding, HD_CAUSE_SWAPPING);
    assert_float_equal(finding->saving_seconds, 3, 1e-3);
    assert_null(advice_on_sleep(in_step, 0));
    assert_null(advice_on_sleep(in_libc(in_step, "read"), 500 * MB));
}

static hd_finding *advice_on_growth(uint64_t bytes, uint64_t data_bytes)
{
    job made = job_new();
    made.uses[1].steady = (hd_growth){bytes, 5 * SECOND, data_bytes, in_step};
    return advice_on(&made);
}

UNIT_TEST(growth_fills_the_limit_that_ranks_share)
{
    g_autoptr(hd_finding) finding = advice_on_growth(500 * MB, 500 * MB);
    assert_is_at_step(finding, HD_CAUSE_GROWTH);
    assert_string_equal(
        finding->message,
        "Memory: rank 1 grew steadily in step, by 100 MB a second, to 1.00 GB.\n"
        "At that pace the job would reach the cgroup's limit of 4.00 GB after 30.0 s.");
    assert_null(advice_on_growth(20 * MB, 20 * MB));
    assert_null(advice_on_growth(500 * MB, 0));
}

int main(void)
{
    paths = hd_paths_new();
    in_main = path_in("app", 0, "main");
    in_setup = path_in("app", in_main, "set_up");
    in_step = path_in("app", in_main, "step");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_has_its_pace_and_its_path),
        cmocka_unit_test(filling_and_phases_are_no_growth),
        cmocka_unit_test(arrays_that_fill_until_the_end_are_no_growth),
        cmocka_unit_test(lines_that_come_back_for_more_are_growth),
        cmocka_unit_test(a_leak_that_few_samples_saw_is_growth),
        cmocka_unit_test(reallocation_claims_the_waits_that_it_causes),
        cmocka_unit_test(no_setting_is_offered_for_the_programs_own_munmap),
        cmocka_unit_test(faults_without_giving_back_are_no_reallocation),
        cmocka_unit_test(untimed_faults_get_no_saving),
        cmocka_unit_test(swapping_needs_swap_and_a_sleep_in_faults),
        cmocka_unit_test(growth_fills_the_limit_that_ranks_share)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hd_paths_free(paths);
    return failures;
}
