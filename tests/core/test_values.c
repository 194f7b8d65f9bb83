/* Values as people type them, and sets of ranks. */
#include "support/unit.h"

#include "host/model/rank_set.h"
#include "host/util/values.h"

UNIT_TEST(durations)
{
    static const struct {
        const char *text;
        uint64_t milliseconds;
    } good[] = {{"30s", 30000},   {" 2 M ", 120000}, {"1.5", 1500},         {"250ms", 250},
                {"1m30s", 90000}, {".5 Sec", 500},   {"1h 30min", 5400000}, {"0", 0}};
    static const char *const bad[] = {"",    "s",         "-1",   "1.2.3", "1m30",
                                      "1,5", "3 parsecs", "1:30", "99999d"};
    uint64_t nanoseconds;
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_true(hd_parse_duration("--from", good[i].text, &nanoseconds, NULL));
        assert_int_equal(nanoseconds, good[i].milliseconds * 1000000);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(hd_parse_duration("--from", bad[i], &nanoseconds, NULL));
}

UNIT_TEST(rates)
{
    uint32_t hertz;
    assert_true(hd_parse_rate("--rate", "1.5 kHz", &hertz, NULL) && hertz == 1500);
    assert_true(hd_parse_rate("--rate", "100HZ", &hertz, NULL) && hertz == 100);
    assert_false(hd_parse_rate("--rate", "0.5", &hertz, NULL));
    assert_false(hd_parse_rate("--rate", "10001", &hertz, NULL));
}

UNIT_TEST(lists_of_ranks)
{
    g_autoptr(hd_rank_set) set = hd_rank_set_parse("--ranks", " 7, 4 - 6 0,2147483647,", NULL);
    g_autofree char *text = hd_rank_set_format(set);
    assert_string_equal(text, "0,4-7,2147483647");
    static const char *const bad[] = {"", "a", "3-1", "1-", "-1", "1.5", "2147483648"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_null(hd_rank_set_parse("--ranks", bad[i], NULL));
}

UNIT_TEST(a_set_of_ranks_equals_a_bit_mask)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(hd_rank_set) set = hd_rank_set_new();
        uint64_t mask = 0;
        for (int added = 0; added < 12; added++) {
            int32_t first = g_rand_int_range(chance, 0, 56), more = g_rand_int_range(chance, 0, 6);
            hd_rank_set_add_range(set, (hd_rank_range){first, first + more});
            mask |= ((2ULL << more) - 1) << first;
        }
        for (int32_t rank = 0; rank < 64; rank++)
            assert_int_equal(hd_rank_set_contains(set, rank), mask >> rank & 1);
        assert_int_equal(hd_rank_set_size(set), __builtin_popcountll(mask));
        assert_int_equal(set->len, __builtin_popcountll(mask & ~(mask << 1)));
    }
}

UNIT_TEST(percentages)
{
    double share;
    assert_true(hd_parse_percent("--x", " +2.5 % ", &share, NULL) && share == 0.025);
    assert_true(hd_parse_percent("--x", "0", &share, NULL) && share == 0);
    static const char *const bad[] = {"", "%", "-1", "5%%", "5 6", "1.2.3", "1e3", "5s"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(hd_parse_percent("--x", bad[i], &share, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations), cmocka_unit_test(rates), cmocka_unit_test(percentages),
        cmocka_unit_test(lists_of_ranks), cmocka_unit_test(a_set_of_ranks_equals_a_bit_mask)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
