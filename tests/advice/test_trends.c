/* Trends in made-up timelines: steady growth is found with its cost, and nothing else is. */
#include "host/query/trends.h"
#include "support/unit.h"

#include <math.h>

#define MILLISECOND 1000000
#define STEPS 200
#define SEEDS 40

enum {
    OTHER,
    SUSPECT,
    WAIT,
    PARTS
};

/* The milliseconds of each part of a step, where `progress` runs from 0 to 1. */
typedef void step_maker(double progress, double ms[PARTS]);

static void constant(G_GNUC_UNUSED double progress, double ms[PARTS])
{
    ms[OTHER] = ms[SUSPECT] = 8;
}

static void linear(double progress, double ms[PARTS])
{
    ms[OTHER] = 6;
    ms[SUSPECT] = 2 + 20 * progress;
}

static void quadratic(double progress, double ms[PARTS])
{
    ms[OTHER] = 8;
    ms[SUSPECT] = 2 + 24 * progress * progress;
}

static void new_phase(double progress, double ms[PARTS])
{
    ms[OTHER] = 6;
    ms[SUSPECT] = progress < 0.46 ? 2 : 20;
}

static void others_shrink(double progress, double ms[PARTS])
{
    ms[OTHER] = 2 + 20 * (1 - progress);
    ms[SUSPECT] = 6;
}

static void uses_up_slack(double progress, double ms[PARTS])
{
    ms[OTHER] = 6;
    ms[SUSPECT] = 1 + 12 * progress;
    ms[WAIT] = 12 * (1 - progress);
}

/* Steps far shorter than a bin leave each bin to chance. */
static int part_at(const double ms[PARTS], double offset)
{
    return offset < ms[OTHER] ? OTHER : offset < ms[OTHER] + ms[SUSPECT] ? SUSPECT : WAIT;
}

static void run_steps(hd_thread_profile *thread, step_maker *make, GRand *chance)
{
    double start = 0;
    for (int step = 0; step < STEPS; step++) {
        double ms[PARTS] = {0};
        make((step + 0.5) / STEPS, ms);
        double length = ms[OTHER] + ms[SUSPECT] + ms[WAIT];
        while (thread->bins->len + 0.5 < start + length) {
            int part = part_at(ms, chance ? g_rand_double(chance) * length
                                          : thread->bins->len + 0.5 - start);
            hd_bin_record bin = {(uint32_t)part, HD_BIN_FULL, HD_BIN_FULL};
            g_array_append_val(thread->bins, bin);
            hd_cost_at(thread->costs, (guint)part)->time_ns += MILLISECOND;
            hd_cost_at(thread->costs, (guint)part)->samples++;
        }
        start += length;
    }
}

/* The growth that is found in the suspect, in seconds. A seed of 0 gives steps that bins resolve.
 */
static double excess_in(step_maker *make, guint32 seed)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    hd_thread_profile *thread = hd_thread_profiles_add(threads, HD_BASIC_METRICS);
    thread->bin_ns = MILLISECOND;
    hd_id loop = hd_paths_extend(paths, 0, HD_FRAME_NATIVE, "loop");
    const char *names[PARTS] = {"other", "suspect", "wait"};
    for (int part = 0; part < PARTS; part++)
        hd_costs_append(
            thread->costs,
            &(hd_cost){.path = hd_paths_extend(paths, loop, HD_FRAME_NATIVE, names[part]),
                       .state = part == WAIT ? HD_STATE_MPI : HD_STATE_WORK});
    g_autoptr(GRand) chance = seed ? g_rand_new_with_seed(seed) : NULL;
    run_steps(thread, make, chance);
    g_autoptr(hd_call_tree) tree =
        hd_call_tree_new(paths, thread->costs, &(hd_filter){0}, HD_TREE_READABLE);
    g_autoptr(GArray) trends = hd_rising_trends(tree, thread, 0.1);
    assert_in_range(trends->len, 0, 1);
    if (!trends->len)
        return 0;
    const hd_trend *trend = &g_array_index(trends, hd_trend, 0);
    assert_string_equal(hd_site_name(paths, hd_call_tree_node(tree, trend->node)->site), "suspect");
    return trend->excess_ns / 1e9;
}

static int seeds_within(step_maker *make, double least, double most)
{
    int count = 0;
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        double excess = excess_in(make, seed);
        count += excess >= least && excess <= most;
    }
    return count;
}

static void growth_is_found_with_its_cost(G_GNUC_UNUSED void **state)
{
    assert_true(fabs(excess_in(linear, 0) - 2.0) < 0.1);
    assert_true(fabs(excess_in(quadratic, 0) - 1.6) < 0.2);
    assert_in_range(seeds_within(linear, 1.5, 2.5), SEEDS - 2, SEEDS);
    assert_in_range(seeds_within(quadratic, 1.2, 2.0), SEEDS - 4, SEEDS);
}

static void steady_steps_and_new_phases_are_no_growth(G_GNUC_UNUSED void **state)
{
    assert_true(excess_in(constant, 0) == 0 && excess_in(new_phase, 0) == 0);
    assert_int_equal(seeds_within(constant, 0, 0), SEEDS);
    assert_int_equal(seeds_within(new_phase, 0, 0), SEEDS);
}

static void a_share_that_grows_at_no_cost_is_no_slowdown(G_GNUC_UNUSED void **state)
{
    assert_true(excess_in(others_shrink, 0) == 0);
    assert_true(excess_in(uses_up_slack, 0) == 0);
    assert_in_range(seeds_within(others_shrink, 0, 0), SEEDS - 1, SEEDS);
    assert_in_range(seeds_within(uses_up_slack, 0, 0), SEEDS - 1, SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_is_found_with_its_cost),
        cmocka_unit_test(steady_steps_and_new_phases_are_no_growth),
        cmocka_unit_test(a_share_that_grows_at_no_cost_is_no_slowdown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
