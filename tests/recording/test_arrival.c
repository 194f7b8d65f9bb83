/* Whatever the order in which ranks end, exactly the last one learns that it is the last. */
#include "support/unit.h"

#include "host/merge/folder.h"

#include <unistd.h>

UNIT_TEST(only_the_last_rank_merges)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_autofree char *scratch = g_dir_make_tmp(NULL, NULL);
    g_autofree char *recording = g_build_filename(scratch, "job", NULL);
    for (int32_t ranks = 1; ranks <= 40; ranks++) {
        g_autofree char *folder = hd_folder_of(recording, (uint64_t)ranks);
        assert_true(hd_folder_create(folder, NULL));
        int32_t running[40];
        for (int32_t rank = 0; rank < ranks; rank++)
            running[rank] = rank;
        for (int32_t left = ranks; left > 0; left--) {
            int32_t *ended = &running[g_rand_int_range(chance, 0, left)];
            assert_int_equal(hd_folder_arrive(folder, *ended, ranks, NULL), left == 1);
            *ended = running[left - 1];
        }
        hd_folder_remove(folder);
    }
    assert_int_equal(rmdir(scratch), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_last_rank_merges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
