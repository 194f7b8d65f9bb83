#include "core/tally/look_times.h"

#include "core/base/attributes.h"
#include "support/unit.h"

#define SOME_EPOCH_NS (1800000000 * HD_SECOND)

UNIT_TEST(processes_look_at_the_same_moments)
{
    const uint64_t slot_ns = hd_look_slot_ns(2 * HD_SECOND, 1, HD_PACE_CALM);
    uint64_t look_ns = SOME_EPOCH_NS + hd_time_to_next_look_ns(SOME_EPOCH_NS, slot_ns);
    unsigned phases = 0;
    for (int look = 0; look < 1000; look++) {
        /* One process is done with its look at once, and another only a millisecond later. */
        uint64_t gap_ns = hd_time_to_next_look_ns(look_ns, slot_ns);
        assert_int_equal(hd_time_to_next_look_ns(look_ns + HD_MILLISECOND, slot_ns),
                         gap_ns - HD_MILLISECOND);
        assert_in_range(gap_ns, slot_ns / 2, slot_ns * 3 / 2);
        look_ns += gap_ns;
        phases |= 1U << (look_ns % (10 * HD_MILLISECOND) / HD_MILLISECOND);
    }
    assert_int_equal(phases, (1U << 10) - 1);
}

static uint64_t slot_ms(uint64_t seconds, uint32_t threads, hd_pace pace)
{
    return hd_look_slot_ns(seconds * HD_SECOND, threads, pace) / HD_MILLISECOND;
}

UNIT_TEST(only_a_long_calm_process_is_left_alone)
{
    assert_int_equal(slot_ms(0, 1, HD_PACE_CALM), 4);
    assert_int_equal(slot_ms(1, 1, HD_PACE_KEEN), 4);
    assert_int_equal(slot_ms(5, 1, HD_PACE_CALM), 33);
    assert_int_equal(slot_ms(3600, 1, HD_PACE_CALM), 134);
    assert_int_equal(slot_ms(3600, 1, HD_PACE_KEEN), 33);
    assert_int_equal(slot_ms(3600, 1, HD_PACE_STEADY), 33);
    assert_int_equal(slot_ms(0, 10000, HD_PACE_KEEN), 67);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(processes_look_at_the_same_moments),
                                       cmocka_unit_test(only_a_long_calm_process_is_left_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
