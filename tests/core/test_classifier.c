#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "support/unit.h"

UNIT_TEST(mpi_is_told_from_what_lies_beneath_it_and_from_the_users_libraries)
{
    static const struct {
        const char *name;
        bool is_mpi, serves_mpi;
    } cases[] = {{"libmpi.so.40.30.4", true, true},    {"libmpi-3f9c21aa.so.12", true, true},
                 {"libmpichfort.so.12", true, true},   {"libmpi_usempif08.so.40", true, true},
                 {"libmpi_gnu_123.so.12", true, true}, {"mca_btl_vader.so", true, true},
                 {"libucp.so.0", false, true},         {"libpmix.so.2", false, true},
                 {"libmpi_utils.so", false, false},    {"libpsmile.so", false, false},
                 {"libpsm2.so.2", false, true},        {"libmpir.so.23", false, false},
                 {"libfabrication.so", false, false},  {"", false, false}};
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        assert_int_equal(hd_library_is_mpi(cases[i].name), cases[i].is_mpi);
        assert_int_equal(hd_library_serves_mpi(cases[i].name), cases[i].serves_mpi);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mpi_is_told_from_what_lies_beneath_it_and_from_the_users_libraries)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
