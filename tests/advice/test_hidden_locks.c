/* The rule for locks whose holders are not seen, on made-up facts. */
#include "host/advice/advice.h"
#include "support/unit.h"

#include <string.h>

#define SECOND 1e9
#define WORKERS 4
#define RUNTIME 10
#define LIBC "/lib/libc.so.6"

static hd_id called(hd_paths *paths, hd_id parent, const char *name, const char *module)
{
    hd_site site = {
        .function = hd_paths_add_function(paths, (hd_function){.name = name, .module = module})};
    if (strcmp(module, LIBC) != 0) {
        site.file = hd_paths_add_file(paths, "/src/app.c");
        site.line = 7;
    }
    return hd_paths_add_path(paths, parent, hd_paths_add_site(paths, site));
}

/* Each worker waits `waited` seconds in `calls`, a list of libc's functions, and works `slowed`. */
static GPtrArray *advice_on(const char *calls, double waited, double slowed)
{
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    g_autoptr(hd_costs) costs = hd_costs_new(HD_BASIC_METRICS);
    g_auto(GStrv) names = g_strsplit(calls, " ", 0);
    hd_id path = called(paths, called(paths, 0, "main", "/src/app"), "sample", "/src/app");
    for (char **name = names; *name; name++)
        path = called(paths, path, *name, LIBC);
    uint64_t work_ns = (uint64_t)(WORKERS * slowed * SECOND);
    hd_costs_append(costs, &(hd_cost){.path = path, .time_ns = work_ns, .cpu_ns = work_ns});

    path = hd_paths_extend(paths, path, HD_FRAME_MARKER, "[waiting for a lock]");
    hd_loss *loss = &losses->kinds[HD_LOSS_LOCK];
    loss->total_ns = WORKERS * waited * SECOND;
    hd_costs_append(loss->costs, &(hd_cost){.path = path, .idle_ns = (uint64_t)loss->total_ns});
    g_array_append_vals(loss->by_rank, &(hd_rank_loss){0, path, loss->total_ns}, 1);
    uint64_t useful_ns = (uint64_t)((RUNTIME - waited) * SECOND);
    hd_load load = {.workers = WORKERS,
                    .runtime_ns = (uint64_t)(RUNTIME * SECOND),
                    .useful_ns = WORKERS * useful_ns,
                    .most_useful_ns = useful_ns,
                    .own_ns = WORKERS * useful_ns,
                    .busiest_own_ns = useful_ns,
                    .runnable_ns = WORKERS * useful_ns};
    return hd_advice_for(
        &(hd_facts){.paths = paths, .load = load, .losses = losses, .costs = costs}, NULL);
}

static void assert_advice(const char *calls, double slowed, const char *cure, double saving)
{
    g_autoptr(GPtrArray) advice = advice_on(calls, 4, slowed);
    assert_int_equal(advice->len, 1);
    const hd_finding *finding = advice->pdata[0];
    assert_int_equal(finding->kind, HD_FINDING_CONTENTION);
    assert_int_equal(finding->cause, HD_CAUSE_LOCK);
    assert_string_equal(g_array_index(finding->stack, hd_named_frame, 0).function, "sample");
    assert_non_null(strstr(hd_finding_cure(finding), cure));
    assert_float_equal(finding->saving_seconds, saving, 1e-6);
}

UNIT_TEST(the_cure_fits_the_innermost_named_call)
{
    assert_advice("rand libc.so.6+0x40980", 0, "rand_r", 4);
    assert_advice("__fprintf_chk libc.so.6+0x5d000", 0, "own FILE", 4);
    assert_advice("fprintf __libc_malloc __lll_lock_wait_private", 0, "MALLOC_ARENA_MAX", 4);
    assert_advice("localtime_r", 0, "once", 4);
    assert_advice("getenv", 0, "less often", 4);
    assert_advice("", 0, "out of the lock", 4);
}

UNIT_TEST(a_saving_is_promised_only_within_narrow_bounds)
{
    assert_advice("rand", 3, "rand_r", 7);
    assert_advice("fputs", 1, "own FILE", 4.5);
    assert_advice("fputs", 3, "own FILE", 0);
    assert_advice("", 3, "out of the lock", 0);
}

UNIT_TEST(short_waits_get_no_advice)
{
    g_autoptr(GPtrArray) advice = advice_on("malloc", 0.7, 3);
    assert_int_equal(advice->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cure_fits_the_innermost_named_call),
        cmocka_unit_test(a_saving_is_promised_only_within_narrow_bounds),
        cmocka_unit_test(short_waits_get_no_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
