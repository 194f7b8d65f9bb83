/* The ledger as macOS uses it, against a simulated thread: only a monitor looks, and it cannot tell
 * a thread that runs from one that waits for a processor. */
#include "support/unit.h"

#include "core/base/attributes.h"
#include "core/tally/ledger.h"

#include <glib.h>

#define STEP_NS (20 * HD_MICROSECOND)
#define RUN_NS (60 * HD_SECOND)

typedef struct {
    int microseconds;
    int percent_on_processor; /* 0 for a sleep */
} phase;

typedef struct {
    uint64_t last_ns, due_ns;
} beat;

/* The time since the last one, or 0 if none is due. */
static uint64_t beat_if_due(beat *own, uint64_t now_ns, GRand *chance, int mean_us)
{
    if (now_ns < own->due_ns)
        return 0;
    uint64_t interval_ns = now_ns - own->last_ns;
    int next_us = g_rand_int_range(chance, mean_us * 3 / 4, mean_us * 5 / 4);
    *own = (beat){now_ns, now_ns + (uint64_t)next_us * HD_MICROSECOND};
    return interval_ns;
}

static void expect_fair(const phase phases[3])
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    hd_ledger ledger = {0};
    beat visits = {0}, looks = {0};
    uint64_t now_ns = 0, cpu_ns = 0, truth[3] = {0}, charged[3] = {0};
    for (size_t i = 0; now_ns < RUN_NS; i = (i + 1) % 3) {
        int steps = g_rand_int_range(chance, 8, 13) * phases[i].microseconds / 200;
        for (truth[i] += steps * STEP_NS; steps > 0; steps--) {
            now_ns += STEP_NS;
            cpu_ns += STEP_NS * phases[i].percent_on_processor / 100;
            hd_ledger_advance(&ledger, now_ns, cpu_ns);
            uint64_t visit_ns = beat_if_due(&visits, now_ns, chance, 1000);
            uint64_t look_ns = beat_if_due(&looks, now_ns, chance, 16000);
            if (visit_ns && phases[i].percent_on_processor)
                charged[i] += hd_ledger_claim_runnable(&ledger, visit_ns).time_ns;
            if (look_ns && !phases[i].percent_on_processor)
                charged[i] += hd_ledger_claim_blocked(&ledger, look_ns).time_ns;
        }
    }
    uint64_t sum = hd_ledger_claim_all_running(&ledger).time_ns;
    for (size_t i = 0; i < 3; i++) {
        assert_float_equal((double)charged[i] / RUN_NS, (double)truth[i] / RUN_NS, 0.02);
        sum += charged[i];
    }
    assert_int_equal(sum + hd_ledger_claim_all_blocked(&ledger).time_ns, now_ns);
}

UNIT_TEST(sleeps_far_shorter_than_a_visit_are_not_charged_to_work)
{
    expect_fair((phase[]){{300, 100}, {400, 0}, {100, 100}});
}

UNIT_TEST(waiting_for_a_processor_goes_to_the_code_that_waited)
{
    expect_fair((phase[]){{20000, 25}, {30000, 0}, {10000, 100}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeps_far_shorter_than_a_visit_are_not_charged_to_work),
        cmocka_unit_test(waiting_for_a_processor_goes_to_the_code_that_waited)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
