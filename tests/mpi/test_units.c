#include "core/format/mpi_plan.h"
#include "core/format/options.h"
#include "support/unit.h"

#include <glib.h>
#include <string.h>

static hd_mpi_fit fit(const char *serves, int major, int minor, int patch)
{
    return hd_mpi_serves(serves, &(heddle_mpi_identity){.abi = HEDDLE_MPI_ABI_OPEN_MPI,
                                                        .version = {major, minor, patch}});
}

UNIT_TEST(a_bound_compares_as_many_numbers_as_it_gives)
{
    assert_int_equal(fit("openmpi >=4.1 <5", 4, 1, 0), HD_MPI_SERVES_NAMED);
    assert_int_equal(fit("openmpi >=4.1 <5", 4, 10, 2), HD_MPI_SERVES_NAMED);
    assert_int_equal(fit("openmpi >=4.1 <5", 4, 0, 9), HD_MPI_SERVES_NOT);
    assert_int_equal(fit("openmpi >=4.1 <5", 5, 0, 0), HD_MPI_SERVES_NOT);
    assert_int_equal(fit(" openmpi<= 4.1 ", 4, 1, 9), HD_MPI_SERVES_NAMED);
    assert_int_equal(fit("openmpi >4", 4, 9, 9), HD_MPI_SERVES_NOT);
    assert_int_equal(fit("mpich, openmpi ==4.1.4", 4, 1, 4), HD_MPI_SERVES_NAMED);
    assert_int_equal(fit("mpich,standard", 4, 1, 4), HD_MPI_SERVES_NOT);
    assert_int_equal(fit(" ", 4, 1, 4), HD_MPI_SERVES_ANY);
}

UNIT_TEST(malformed_ranges_are_told_even_after_a_match)
{
    const char *bad[] = {"openmpi, lam", "openmpi 4",         "openmpi >",   "openmpi >=4.1.2.3",
                         "openmpi <>4",  "openmpi >99999999", "openmpi|x",   "unknown",
                         ",openmpi",     "openmpi >=4.x",     "openmpimpich"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_int_equal(fit(bad[i], 4, 1, 4), HD_MPI_SERVES_MALFORMED);
}

UNIT_TEST(a_plan_is_read_tool_by_tool)
{
    const char *plan = "|/any" HD_MPI_BUILD_SEPARATOR "mpich|/a|b" HD_LIST_SEPARATOR
                       "openmpi|/other" HD_LIST_SEPARATOR "|log" HD_LIST_SEPARATOR;
    const heddle_mpi_identity mpich = {.abi = HEDDLE_MPI_ABI_MPICH};
    hd_mpi_build build;
    assert_true(hd_mpi_plan_choose(&plan, &mpich, &build));
    assert_string_equal(build.path, "/a|b");
    assert_false(hd_mpi_plan_choose(&plan, &mpich, &build));
    assert_true(hd_mpi_plan_choose(&plan, &mpich, &build));
    assert_string_equal(build.path, "log");
    assert_string_equal(plan, "");
}

static const char *version_text;

static int give_version_text(char *text, int *length)
{
    *length = (int)g_strlcpy(text, version_text, 256);
    return 0;
}

static void *only_version_text(const char *name, G_GNUC_UNUSED void *context)
{
    return strcmp(name, "PMPI_Get_library_version") ? NULL : (void *)(uintptr_t)give_version_text;
}

UNIT_TEST(the_version_text_gives_name_and_numbers)
{
    version_text = "MPICH Version:\t4.3.10rc1\nMPICH Release date: 2025";
    heddle_mpi_identity mpi = hd_mpi_identify(only_version_text, NULL, "libmpi.so");
    assert_int_equal(mpi.abi, HEDDLE_MPI_ABI_MPICH);
    assert_string_equal(mpi.name, "MPICH");
    assert_memory_equal(mpi.version, ((int[]){4, 3, 10}), sizeof mpi.version);

    /* Without Open MPI's objects, its name alone is no ABI. */
    version_text = "Open MPI v9.0";
    assert_int_equal(hd_mpi_identify(only_version_text, NULL, "libmpi.so").abi,
                     HEDDLE_MPI_ABI_UNKNOWN);
}

static heddle_mpi_identity identity_of(const char *text)
{
    version_text = text;
    return hd_mpi_identify(only_version_text, NULL, "/opt/lib/libmpi.so.12");
}

UNIT_TEST(relatives_of_mpich_have_their_own_names_and_numbers)
{
    static const struct {
        const char *text, *name;
        int version[3];
    } cases[] = {
        {"Intel(R) MPI Library 2021.17 for Linux* OS\n", "Intel MPI", {2021, 17}},
        {"MVAPICH Version:        4.1\nMVAPICH ABI: 0:0:0", "MVAPICH", {4, 1}},
        {"MVAPICH2 Version      :\t2.3.7\n", "MVAPICH2", {2, 3, 7}},
        {"MPI VERSION    : CRAY MPICH version 8.1.29.4 (ANL base 3.4a2)\n",
         "Cray MPICH",
         {8, 1, 29}},
        {"=== ParaStation MPI 5.10.0-1 ===\nMPICH Version: 4.1.1", "ParaStation MPI", {5, 10}}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        heddle_mpi_identity mpi = identity_of(cases[i].text);
        assert_int_equal(mpi.abi, HEDDLE_MPI_ABI_MPICH);
        assert_string_equal(mpi.name, cases[i].name);
        assert_memory_equal(mpi.version, cases[i].version, sizeof mpi.version);
    }
}

UNIT_TEST(a_relative_is_not_held_to_the_versions_of_mpich)
{
    heddle_mpi_identity intel = identity_of("Intel(R) MPI Library 2021.17 for Linux* OS"),
                        mpich = identity_of("MPICH Version: 5.0.1");
    assert_int_equal(hd_mpi_serves("mpich >=5", &intel), HD_MPI_SERVES_NOT);
    assert_int_equal(hd_mpi_serves("mpich >=5", &mpich), HD_MPI_SERVES_NAMED);
    assert_int_equal(hd_mpi_serves("mpich , openmpi", &intel), HD_MPI_SERVES_NAMED);
    assert_int_equal(hd_mpi_serves("intel >=2021.10", &intel), HD_MPI_SERVES_NAMED);
    assert_int_equal(hd_mpi_serves("intel <2021, mvapich", &intel), HD_MPI_SERVES_NOT);
    assert_int_equal(hd_mpi_serves("intel", &mpich), HD_MPI_SERVES_NOT);
}

UNIT_TEST(a_draft_of_the_standard_abi_is_not_taken_for_that_of_mpich)
{
    version_text = "MPICH Version:\t4.3.2\n";
    assert_int_equal(hd_mpi_identify(only_version_text, NULL, "/opt/lib/libmpi_abi.so.0").abi,
                     HEDDLE_MPI_ABI_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bound_compares_as_many_numbers_as_it_gives),
        cmocka_unit_test(relatives_of_mpich_have_their_own_names_and_numbers),
        cmocka_unit_test(a_relative_is_not_held_to_the_versions_of_mpich),
        cmocka_unit_test(a_draft_of_the_standard_abi_is_not_taken_for_that_of_mpich),
        cmocka_unit_test(malformed_ranges_are_told_even_after_a_match),
        cmocka_unit_test(a_plan_is_read_tool_by_tool),
        cmocka_unit_test(the_version_text_gives_name_and_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
