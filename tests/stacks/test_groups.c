#include "host/fault/stack_groups.h"
#include "support/unit.h"

/* `path` lists functions, innermost first; each has the given line. */
static void add(hd_stack_groups *groups, int32_t rank, const char *path, uint32_t line)
{
    g_auto(GStrv) names = g_strsplit(path, " ", -1);
    g_autoptr(GArray) stack = hd_named_stack_new();
    for (char **name = names; *name; name++)
        hd_named_stack_append(stack, *name, "a.c", line);
    hd_stack_groups_add(groups, rank, stack, NULL);
}

static void expect(hd_stack_groups *groups, const char *expected)
{
    const GPtrArray *sorted = hd_stack_groups_sorted(groups);
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < sorted->len; i++) {
        const hd_finding *group = g_ptr_array_index(sorted, i);
        g_autofree char *ranks = hd_rank_set_format(group->ranks);
        g_string_append_printf(text, "[%s", ranks);
        for (guint k = 0; k < group->stack->len; k++)
            g_string_append_printf(text, " %s",
                                   g_array_index(group->stack, hd_named_frame, k).function);
        g_string_append_c(text, ']');
    }
    assert_string_equal(text->str, expected);
}

UNIT_TEST(waiters_merge_at_the_outermost_mpi_function_and_odd_ranks_lead)
{
    g_autoptr(hd_stack_groups) groups = hd_stack_groups_new(false);
    add(groups, 0, "poll MPI_Wait MPI_Barrier main", 1);
    add(groups, 3, "yield PMPI_Barrier main", 1);
    add(groups, 1, "MPI_Barrier MPIR_Barrier_cdesc mpi_barrier_f08 main", 1);
    add(groups, 2, "MPI_Barrier main", 2);
    expect(groups, "[2 MPI_Barrier main][0-1,3 MPI_Barrier main]");
}

UNIT_TEST(a_programs_own_names_are_not_taken_for_mpis)
{
    g_autoptr(hd_stack_groups) groups = hd_stack_groups_new(false);
    add(groups, 0, "poll MPI_Recv mpi_recv_halo MPI_SetupGrid MPI_helper P", 1);
    add(groups, 1, "", 1);
    expect(groups, "[0 MPI_Recv mpi_recv_halo MPI_SetupGrid MPI_helper P][1]");
}

UNIT_TEST(whole_stacks_stay_apart)
{
    g_autoptr(hd_stack_groups) groups = hd_stack_groups_new(true);
    add(groups, 0, "poll MPI_Recv", 1);
    add(groups, 1, "yield MPI_Recv", 1);
    expect(groups, "[0 poll MPI_Recv][1 yield MPI_Recv]");
}

UNIT_TEST(each_rank_lands_in_the_group_of_its_stack)
{
    enum {
        RANKS = 2000,
        LINES = 37
    };
    g_autoptr(GRand) generator = g_rand_new_with_seed(7);
    g_autoptr(hd_stack_groups) groups = hd_stack_groups_new(false);
    uint32_t lines[RANKS];
    for (int32_t rank = RANKS; rank-- > 0;) {
        lines[rank] = g_rand_int_range(generator, 0, LINES);
        add(groups, rank, "work main", lines[rank]);
    }
    const GPtrArray *sorted = hd_stack_groups_sorted(groups);
    assert_int_equal(sorted->len, LINES);
    for (guint i = 0; i < sorted->len; i++) {
        const hd_finding *group = g_ptr_array_index(sorted, i);
        uint32_t line = g_array_index(group->stack, hd_named_frame, 0).line;
        for (int32_t rank = 0; rank < RANKS; rank++)
            assert_int_equal(hd_rank_set_contains(group->ranks, rank), lines[rank] == line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiters_merge_at_the_outermost_mpi_function_and_odd_ranks_lead),
        cmocka_unit_test(a_programs_own_names_are_not_taken_for_mpis),
        cmocka_unit_test(whole_stacks_stay_apart),
        cmocka_unit_test(each_rank_lands_in_the_group_of_its_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
