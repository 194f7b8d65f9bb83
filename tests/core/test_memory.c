#include "core/base/attributes.h"
#include "core/memory/map.h"
#include "core/memory/pool.h"
#include "core/os/spin_lock.h"
#include "support/unit.h"

#include <glib.h>
#include <string.h>

UNIT_TEST(the_map_keeps_a_value_for_any_key)
{
    enum {
        KEYS = 300,
        STEPS = 200000
    };
    uint32_t expected[KEYS] = {0}, held = 0;
    hd_map map = HD_MAP_OF(uint32_t);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int step = 0; step < STEPS; step++) {
        int index = g_rand_int_range(random, 0, KEYS);
        uint64_t key = index == 1 ? UINT64_MAX : index * 64ULL;
        uint32_t *value = hd_map_find(&map, key);
        assert_int_equal(value ? *value : 0, expected[index]);
        if (g_rand_int_range(random, 0, 100) < (step < STEPS / 2 ? 50 : 30)) {
            assert_int_equal(++*(uint32_t *)hd_map_reach(&map, key), ++expected[index]);
            held += !value;
        } else if (value) {
            hd_map_remove(&map, value);
            expected[index] = 0;
            held--;
        }
    }
    uint32_t cursor = 0, visited = 0;
    for (uint64_t key; hd_map_next(&map, &cursor, &key);)
        visited++;
    assert_int_equal(visited, held);
    hd_map_clear(&map);
}

UNIT_TEST(blocks_of_every_size_are_aligned_zeroed_and_apart)
{
    for (size_t power = 16; power <= 8 << 20; power *= 2) {
        for (size_t bytes = power - HD_POOL_HEADER_BYTES; bytes <= power - 15; bytes++) {
            for (int round = 0; round < 2; round++) {
                char *blocks[] = {hd_pool_take(bytes), hd_pool_take(bytes)};
                for (size_t i = 0; i < HD_COUNT(blocks); i++) {
                    assert_non_null(blocks[i]);
                    assert_int_equal((uintptr_t)blocks[i] % 64, 0);
                    assert_null(memchr(blocks[i], 0xff, bytes));
                    memset(blocks[i], 0xff, bytes);
                }
                hd_pool_give(blocks[0]);
                hd_pool_give(blocks[1]);
            }
        }
    }
    assert_null(hd_pool_take(SIZE_MAX));
    hd_pool_give(NULL);
}

UNIT_TEST(a_block_returns_to_the_pool_that_it_came_from)
{
    static hd_pool taker, giver;
    hd_own_pool = &taker;
    void *block = hd_pool_take(2000);
    hd_own_pool = &giver;
    hd_pool_give(block);
    assert_ptr_not_equal(hd_pool_take(2000), block);
    hd_own_pool = &taker;
    assert_ptr_equal(hd_pool_take(2000), block);
    hd_pool_give(block);
    assert_ptr_equal(hd_pool_take(1500), block);
    hd_own_pool = NULL;
}

#define TURNS 50000
static heddle_spinlock lock;
static uint64_t *handed_on;

/* Each turn gives back the block that the turn before took, which may have been any thread's. */
static void *count_turns(void *pool)
{
    hd_own_pool = pool;
    for (int turn = 0; turn < TURNS; turn++) {
        uint64_t *next = hd_pool_take(sizeof *next);
        hd_spin_acquire(&lock);
        uint64_t *last = handed_on;
        *next += last ? *last + 1 : 1;
        handed_on = next;
        hd_spin_release(&lock);
        hd_pool_give(last);
    }
    return NULL;
}

UNIT_TEST(threads_with_and_without_pools_hand_blocks_on_under_the_lock)
{
    static hd_pool pools[2];
    GThread *threads[4];
    for (size_t i = 0; i < HD_COUNT(threads); i++)
        threads[i] = g_thread_new(NULL, count_turns, i < HD_COUNT(pools) ? &pools[i] : NULL);
    for (size_t i = 0; i < HD_COUNT(threads); i++)
        g_thread_join(threads[i]);
    assert_int_equal(*handed_on, HD_COUNT(threads) * TURNS);
}

UNIT_TEST(a_patient_taker_gives_up_on_a_lock_that_stays_held)
{
    heddle_spinlock held = {0};
    assert_true(hd_spin_acquire_within(&held, 0));
    assert_false(hd_spin_try(&held));
    assert_false(hd_spin_acquire_within(&held, HD_MILLISECOND));
    hd_spin_release(&held);
    assert_true(hd_spin_try(&held));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_map_keeps_a_value_for_any_key),
        cmocka_unit_test(blocks_of_every_size_are_aligned_zeroed_and_apart),
        cmocka_unit_test(a_block_returns_to_the_pool_that_it_came_from),
        cmocka_unit_test(threads_with_and_without_pools_hand_blocks_on_under_the_lock),
        cmocka_unit_test(a_patient_taker_gives_up_on_a_lock_that_stays_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
