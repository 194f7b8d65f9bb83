#include "core/base/string_builder.h"
#include "support/unit.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

UNIT_TEST(formats_read_as_those_of_printf)
{
#define EVERY_FORMAT                                                                        \
    "%s: 100%% %d %d %u %x %zu %" PRId64 " %" PRIu64 " %llx.", "a%d", 0, INT_MIN, UINT_MAX, \
        0xfedcba98U, SIZE_MAX, INT64_MIN, UINT64_MAX, 1ULL << 63
    char ours[200], theirs[200];
    hd_string_builder text = hd_string_builder_start(ours, sizeof ours);
    hd_append_format(&text, EVERY_FORMAT);
    assert_int_equal(snprintf(theirs, sizeof theirs, EVERY_FORMAT), text.length);
    assert_string_equal(ours, theirs);
    assert_false(text.cut);
}

UNIT_TEST(a_format_that_does_not_fit_is_cut)
{
    char buffer[8];
    hd_string_builder text = hd_string_builder_start(buffer, sizeof buffer);
    hd_append_format(&text, "rank %d of %s", 1234, "many");
    assert_string_equal(buffer, "rank 12");
    assert_true(text.cut);
    assert_true(hd_format_into(buffer, sizeof buffer, "rank %d", 12));
    assert_false(hd_format_into(buffer, sizeof buffer, "rank %d", 345));
    assert_string_equal(buffer, "rank 34");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_read_as_those_of_printf),
        cmocka_unit_test(a_format_that_does_not_fit_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
