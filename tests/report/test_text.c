#include "host/report/text/names.h"
#include "host/report/text/text.h"
#include "support/unit.h"

static void assert_shortened(const char *name, int columns, const char *expected)
{
    g_autofree char *shortened = hd_shorten_name(name, columns);
    assert_string_equal(shortened, expected);
}

UNIT_TEST(a_name_gives_up_what_says_least_first)
{
    const char *name = "app::Grid<std::pair<int, A<int> >, 3>::relax(double (*)(int)) const";
    assert_shortened(name, 99, name);
    assert_shortened(name, 50, "app::Grid<std::pair<int, A<int> >, 3>::relax");
    assert_shortened(name, 20, "app::Grid<>::relax");
    assert_shortened(name, 15, "Grid<>::relax");
    assert_shortened(name, 8, "relax");
    assert_shortened(name, 4, "re..");
}

UNIT_TEST(operators_are_not_brackets)
{
    assert_shortened("Log<char>::operator<<(char const*)", 20, "Log<>::operator<<");
    assert_shortened("(anonymous namespace)::F::operator()(int)", 38,
                     "(anonymous namespace)::F::operator()");
}

UNIT_TEST(a_python_name_is_no_template)
{
    assert_shortened("Grid<int, 3>::run > <module>", 24, "Grid<>::run > <module>");
}

UNIT_TEST(a_path_keeps_its_last_function_and_that_ones_caller)
{
    const char *path = "main > Input<A<B<int> > >::file > Verlet::run > Comm::reverse > MPI_Send";
    assert_shortened(path, 50, "main > .. > Verlet::run > Comm::reverse > MPI_Send");
    assert_shortened(path, 40, "main > .. > Comm::reverse > MPI_Send");
    assert_shortened(path, 30, ".. > Comm::reverse > MPI_Send");
    assert_shortened(path, 25, ".. > reverse > MPI_Send");
    assert_shortened(path, 10, "MPI_Send");
}

UNIT_TEST(any_name_fits_any_width)
{
    static const char *const pieces[] = {"a", "字", "<",   ">",        "(",
                                         ")", "::", " > ", "operator", " const"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 0, 30); count > 0; count--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        int columns = g_rand_int_range(random, 0, 40);
        g_autofree char *shortened = hd_shorten_name(name->str, columns);
        assert_true(g_utf8_validate(shortened, -1, NULL));
        assert_in_range(hd_text_columns(shortened), 0, columns);
    }
}

UNIT_TEST(figures_round_into_the_next_unit)
{
    assert_string_equal(hd_seconds(0.9996).text, "1.00 s");
    assert_string_equal(hd_seconds(-0.0123).text, "-12.3 ms");
    assert_string_equal(hd_seconds(2400).text, "2,400 s");
    assert_string_equal(hd_bytes(999600).text, "1.00 MB");
    assert_string_equal(hd_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(hd_percent(9999, 10000).text, "99.9%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_gives_up_what_says_least_first),
        cmocka_unit_test(operators_are_not_brackets),
        cmocka_unit_test(a_python_name_is_no_template),
        cmocka_unit_test(a_path_keeps_its_last_function_and_that_ones_caller),
        cmocka_unit_test(any_name_fits_any_width),
        cmocka_unit_test(figures_round_into_the_next_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
