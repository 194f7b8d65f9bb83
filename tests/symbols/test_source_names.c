#include "host/symbols/source_names.h"
#include "support/unit.h"

#include <glib.h>

static void check(const char *symbol, bool fortran, const char *expected)
{
    g_autofree char *name = hd_source_name(symbol, fortran);
    assert_string_equal(name, expected);
}

UNIT_TEST(clones_and_versions_take_their_functions_name)
{
    check("solve.isra.0", false, "solve");
    check("solve.constprop.0.isra.0.cold", false, "solve");
    check("solve.part.12", false, "solve");
    check("solve.llvm.8812734", false, "solve");
    check("_ZN1a1fEi.cold", false, "a::f");
    check("memcpy@@GLIBC_2.14", false, "memcpy");
    check("runtime.partition", false, "runtime.partition");
    check("", true, "");
    check("@", true, "");
}

UNIT_TEST(cxx_names_lose_parameters_and_results)
{
    check("_ZNK1a1B3getB5cxx11Ev", false, "a::B::get");
    check("_Z3maxIiET_S0_S0_", false, "max<int>");
    check("_Z1fIiESt6vectorIT_SaIS1_EEv", false, "f<int>");
    check("_Z1fIPFviEEvT_", false, "f<void (*)(int)>");
    check("_ZN12_GLOBAL__N_11fEv", false, "(anonymous namespace)::f");
    check("_ZZ1fiENKUliE0_clEi", false, "f::{lambda#2}::operator()");
    check("_ZThn8_N1A1fEv", false, "non-virtual thunk to A::f");
    check("_Znonsense", false, "_Znonsense");
}

UNIT_TEST(cxx_operators_keep_their_signs)
{
    check("_Znwm", false, "operator new");
    check("_ZdaPv", false, "operator delete[]");
    check("_ZNK1AcvbEv", false, "A::operator bool");
    check("_ZN1AltERKS_", false, "A::operator<");
    check("_ZN1AptEv", false, "A::operator->");
    check("_ZN1ApLEi", false, "A::operator+=");
    check("_ZlsIiER1AS1_T_", false, "operator<< <int>");
    check("_Z11my_operatori", false, "my_operator");
}

UNIT_TEST(fortran_underscores_go_only_in_fortran)
{
    check("__ocean_MOD_rise", false, "ocean::rise");
    check("dgemm_", true, "dgemm");
    check("dgemm_", false, "dgemm_");
    check("Mixed_", true, "Mixed_");
}

UNIT_TEST(outlined_bodies_stay_recognisable)
{
    check("_ZN1a1fEi._omp_fn.2.cold", false, "a::f._omp_fn.2");
    check("ebb_._omp_fn.0", true, "ebb._omp_fn.0");
    check(".omp_outlined..3", false, ".omp_outlined..3");
    assert_null(hd_outlined_mark("omp_fn"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clones_and_versions_take_their_functions_name),
        cmocka_unit_test(cxx_names_lose_parameters_and_results),
        cmocka_unit_test(cxx_operators_keep_their_signs),
        cmocka_unit_test(fortran_underscores_go_only_in_fortran),
        cmocka_unit_test(outlined_bodies_stay_recognisable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
