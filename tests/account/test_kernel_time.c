/* Sampled kernel time is fitted to the kernel's own count. */
#include "core/base/attributes.h"
#include "host/account/kernel_time.h"
#include "support/unit.h"

#define KERNEL HD_BASIC_METRICS
#define MS HD_MILLISECOND

static void add(hd_costs *costs, uint64_t cpu_ms, uint64_t seen_ms)
{
    hd_cost cost = {.path = costs->len + 1, .time_ns = cpu_ms * MS, .cpu_ns = cpu_ms * MS};
    hd_cost_values(hd_costs_append(costs, &cost))[KERNEL] = seen_ms * MS;
}

static double kernel_ms(const hd_costs *costs, guint index)
{
    return (double)hd_cost_values(hd_cost_at(costs, index))[KERNEL] / MS;
}

/* Of 1 s, 200 ms are in a path that was seen in the kernel for 100 ms. */
static void assert_fitted(hd_kernel_ticks ticks_ms, double seen_ms, double other_ms)
{
    g_autoptr(hd_costs) costs = hd_costs_new(KERNEL + 1);
    add(costs, 200, 100);
    add(costs, 800, 0);
    hd_fit_kernel_time(
        costs, KERNEL,
        &(hd_kernel_ticks){ticks_ms.user_ns * MS, ticks_ms.kernel_ns * MS, ticks_ms.cpu_ns * MS});
    assert_float_equal(kernel_ms(costs, 0), seen_ms, 0.01);
    assert_float_equal(kernel_ms(costs, 1), other_ms, 0.01);
}

UNIT_TEST(the_ticks_give_the_sum_and_the_samples_the_place)
{
    assert_fitted((hd_kernel_ticks){950, 50, 1000}, 50, 0);
    assert_fitted((hd_kernel_ticks){850, 150, 1000}, 150, 0);
    assert_fitted((hd_kernel_ticks){350, 150, 1000}, 200, 100);
    assert_fitted((hd_kernel_ticks){0, 1000, 1000}, 200, 800);
}

UNIT_TEST(ticks_of_another_period_are_not_used)
{
    assert_fitted((hd_kernel_ticks){0}, 100, 0);
    assert_fitted((hd_kernel_ticks){1000, 1000, 2000}, 100, 0);
}

UNIT_TEST(time_without_a_place_goes_to_few_of_many_small_costs)
{
    g_autoptr(hd_costs) costs = hd_costs_new(KERNEL + 1);
    for (int i = 0; i < 2000; i++)
        add(costs, 10, 0);
    hd_fit_kernel_time(costs, KERNEL, &(hd_kernel_ticks){19600 * MS, 400 * MS, 20000 * MS});
    guint charged = 0;
    for (guint i = 0; i < costs->len; i++)
        charged += kernel_ms(costs, i) > 0;
    assert_in_range(charged, 50, 101);
    assert_float_equal((double)hd_costs_total(costs, KERNEL) / MS, 400, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ticks_give_the_sum_and_the_samples_the_place),
        cmocka_unit_test(ticks_of_another_period_are_not_used),
        cmocka_unit_test(time_without_a_place_goes_to_few_of_many_small_costs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
