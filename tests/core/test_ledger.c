/* The ledger against a simulated thread, whose truth is exact and whose run can be long. */
#include "support/unit.h"

#include "core/base/attributes.h"
#include "core/tally/ledger.h"

#include <glib.h>

#define STEP_NS (10 * HD_MICROSECOND)
#define PERIOD_NS HD_MILLISECOND
#define KERNEL_TICK_NS (4 * HD_MILLISECOND)

typedef enum {
    USER,
    KERNEL,
    ASLEEP
} activity;
typedef struct {
    activity kind;
    int microseconds;
} phase;

static struct {
    hd_ledger ledger;
    uint64_t wall_ns, cpu_ns, sleeps, preemptions, looked_ns, look_due_ns;
    GRand *chance;
} thread;

static hd_switches switches(void)
{
    return (hd_switches){thread.sleeps, thread.preemptions};
}

static void read_clocks(void)
{
    hd_ledger_advance(&thread.ledger, thread.wall_ns, thread.cpu_ns);
}

/* Moves on by one step, and returns what the ticks and the monitor charge in it. */
static uint64_t step(activity kind)
{
    hd_ledger *ledger = &thread.ledger;
    thread.wall_ns += STEP_NS;
    thread.cpu_ns += kind == ASLEEP ? 0 : STEP_NS;
    uint64_t charged = 0;
    if (kind == USER && thread.cpu_ns % PERIOD_NS == 0) {
        if (!hd_ledger_advance_by_tick(ledger, thread.wall_ns, PERIOD_NS))
            read_clocks();
        charged += hd_ledger_claim_user(ledger, PERIOD_NS, switches).time_ns;
    }
    if (kind == KERNEL && thread.wall_ns % KERNEL_TICK_NS == 0) {
        read_clocks();
        charged += hd_ledger_claim_kernel(ledger, PERIOD_NS, switches).time_ns;
    }
    if (kind == USER && thread.wall_ns % KERNEL_TICK_NS == 0)
        hd_ledger_note_no_kernel(ledger);
    if (thread.wall_ns >= thread.look_due_ns) {
        read_clocks();
        if (kind == ASLEEP)
            charged += hd_ledger_claim_blocked(ledger, thread.wall_ns - thread.looked_ns).time_ns;
        thread.looked_ns = thread.wall_ns;
        thread.look_due_ns =
            thread.wall_ns + g_rand_int_range(thread.chance, 12, 20) * HD_MILLISECOND;
    }
    return charged;
}

static void expect_fair(const phase *phases, size_t count)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    memset(&thread, 0, sizeof thread);
    thread.chance = chance;
    uint64_t truth[4] = {0}, charged[4] = {0}, sum = 0;
    while (thread.wall_ns < 60 * HD_SECOND) {
        for (size_t i = 0; i < count; i++) {
            int steps = g_rand_int_range(chance, 8, 13) * phases[i].microseconds / 100;
            thread.sleeps += phases[i].kind == ASLEEP;
            for (truth[i] += steps * STEP_NS; steps > 0; steps--)
                charged[i] += step(phases[i].kind);
        }
    }
    for (size_t i = 0; i < count; i++) {
        assert_float_equal((double)charged[i] / 60e9, (double)truth[i] / 60e9, 0.015);
        sum += charged[i];
    }
    read_clocks();
    sum += hd_ledger_claim_all_running(&thread.ledger).time_ns;
    assert_int_equal(sum + hd_ledger_claim_all_blocked(&thread.ledger).time_ns, thread.wall_ns);
}

UNIT_TEST(a_short_sleep_beside_a_long_one_keeps_its_share)
{
    const phase phases[] = {{ASLEEP, 50000}, {USER, 10000}, {ASLEEP, 5000}, {USER, 10000}};
    expect_fair(phases, HD_COUNT(phases));
}

UNIT_TEST(sleeps_far_shorter_than_a_tick)
{
    const phase phases[] = {{USER, 300}, {ASLEEP, 100}, {USER, 100}, {ASLEEP, 400}};
    expect_fair(phases, HD_COUNT(phases));
}

UNIT_TEST(brief_and_long_system_calls)
{
    const phase brief[] = {{USER, 300}, {KERNEL, 200}};
    const phase lengthy[] = {{USER, 20000}, {KERNEL, 30000}, {USER, 5000}};
    expect_fair(brief, HD_COUNT(brief));
    expect_fair(lengthy, HD_COUNT(lengthy));
}

/* As when a hypervisor or interrupts keep taking a little of the processor, which delays no tick.
 */
UNIT_TEST(time_that_punctual_ticks_took_for_work_is_given_back)
{
    const uint64_t ticks = 10000, between_looks = 32, taken_each_ns = PERIOD_NS / 20;
    hd_ledger ledger = {0};
    hd_weight sum = {0};
    uint64_t punctual = 0;
    for (uint64_t tick = 1; tick <= ticks; tick++) {
        uint64_t wall_ns = tick * PERIOD_NS, cpu_ns = wall_ns - tick * taken_each_ns;
        bool is_punctual = hd_ledger_advance_by_tick(&ledger, wall_ns, PERIOD_NS);
        if (!is_punctual || tick % between_looks == 0)
            hd_ledger_advance(&ledger, wall_ns, cpu_ns);
        punctual += is_punctual;
        hd_weight weight = hd_ledger_claim_user(&ledger, PERIOD_NS, switches);
        sum.time_ns += weight.time_ns;
        sum.cpu_ns += weight.cpu_ns;
    }
    uint64_t worked_ns = ticks * (PERIOD_NS - taken_each_ns);
    assert_in_range(sum.cpu_ns, worked_ns, worked_ns + between_looks * taken_each_ns);
    assert_int_equal(sum.time_ns, ticks * PERIOD_NS);
    assert_in_range(punctual, ticks * 9 / 10, ticks);
}

/* The thread sleeps and is preempted between any two ticks, so no tick can tell the two apart. */
UNIT_TEST(waiting_for_a_processor_is_no_sleep)
{
    const uint64_t period_ns = 10 * HD_MILLISECOND, nap_ns = 100 * HD_MICROSECOND, ticks = 1000;
    memset(&thread, 0, sizeof thread);
    hd_ledger *ledger = &thread.ledger;
    uint64_t queued_ns = 0, running_ns = 0;
    for (uint64_t tick = 1; tick <= ticks; tick++) {
        uint64_t preemptions = 1 + tick % 7, waited_ns = preemptions * 3 * HD_MILLISECOND;
        thread.sleeps++;
        thread.preemptions += preemptions;
        queued_ns += waited_ns;
        thread.cpu_ns += period_ns;
        thread.wall_ns += period_ns + waited_ns + nap_ns;
        read_clocks();
        running_ns += hd_ledger_claim_user(ledger, period_ns, switches).time_ns;
        if (hd_ledger_note_queued(ledger, queued_ns))
            hd_ledger_explain_queued(ledger, switches(), true);
    }
    running_ns += hd_ledger_claim_all_running(ledger).time_ns;
    assert_in_range(running_ns, (thread.cpu_ns + queued_ns) * 9 / 10, thread.cpu_ns + queued_ns);
    assert_in_range(hd_ledger_claim_all_blocked(ledger).time_ns, ticks * nap_ns,
                    2 * ticks * nap_ns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_sleep_beside_a_long_one_keeps_its_share),
        cmocka_unit_test(sleeps_far_shorter_than_a_tick),
        cmocka_unit_test(waiting_for_a_processor_is_no_sleep),
        cmocka_unit_test(brief_and_long_system_calls),
        cmocka_unit_test(time_that_punctual_ticks_took_for_work_is_given_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
