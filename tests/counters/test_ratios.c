/* Figures that follow from counters. */
#include "core/os/perf_events.h"
#include "host/counters/ratios.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static char *keys_for(const char *list)
{
    g_autoptr(GArray) metrics = hd_metrics_new();
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(hd_counter_use));
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        hd_metric metric = {.words = "words", .source = "source", .unit = HD_UNIT_COUNT};
        g_strlcpy(metric.name, *name, sizeof metric.name);
        hd_counter_uses_add(uses, &(hd_counter_use){.metric = hd_metrics_add(metrics, &metric)});
    }
    g_autoptr(GArray) ratios = hd_ratios_of(metrics, uses);
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < ratios->len; i++) {
        const hd_ratio *ratio = &g_array_index(ratios, hd_ratio, i);
        g_string_append_printf(
            keys, "%s=%s/%s:%s ", ratio->key, hd_metric_at(metrics, ratio->above)->name,
            hd_metric_at(metrics, ratio->below)->name, hd_ratio_figure(ratio, 1, 8).text);
    }
    return g_string_free(keys, FALSE);
}

static void counters_are_paired_by_name_and_mode(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"cpu-cycles,instructions,cache-misses",
         "instructions_per_cycle=instructions/cpu-cycles:0.12 "
         "cache_misses_per_1000_instructions=cache-misses/instructions:125.00 "},
        {"cache-misses,cache-references", "cache_miss_rate=cache-misses/cache-references:12.5% "},
        {"branches,branch-misses", "branch_miss_rate=branch-misses/branches:12.5% "},
        {"llc-loads,llc-load-misses", "llc_load_miss_rate=llc-load-misses/llc-loads:12.5% "},
        {"cycles:k,instructions", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *keys = keys_for(cases[i][0]);
        assert_string_equal(keys, cases[i][1]);
    }
}

static void a_count_is_scaled_by_its_time_on_the_hardware(G_GNUC_UNUSED void **state)
{
    assert_int_equal(hd_perf_scaled(&(hd_perf_reading){.enabled_ns = 900, .running_ns = 300}, 10),
                     30);
    assert_int_equal(hd_perf_scaled(&(hd_perf_reading){.enabled_ns = 900}, 0), 0);
    assert_true(hd_counter_is_scaled(&(hd_counter_use){.enabled_ns = 9000, .running_ns = 3000}));
    assert_false(hd_counter_is_scaled(&(hd_counter_use){.enabled_ns = 9000, .running_ns = 9000}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_are_paired_by_name_and_mode),
        cmocka_unit_test(a_count_is_scaled_by_its_time_on_the_hardware)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
