/* The order of a chain, from made-up waits and traffic. */
#include "host/advice/chain.h"
#include "support/unit.h"

static void send_to(hd_chain *chain, int32_t source, int32_t dest, uint64_t messages)
{
    hd_chain_add_traffic(&(hd_mpi_traffic){source, dest, messages, 8 * messages}, chain);
}

static void assert_order(const hd_chain *chain, const char *wanted)
{
    g_autoptr(GArray) order = hd_chain_order(chain);
    g_autofree char *words = hd_chain_words(order);
    assert_string_equal(words, wanted);
}

UNIT_TEST(waits_give_the_direction_where_messages_go_both_ways)
{
    g_auto(hd_chain) chain = hd_chain_new(4);
    for (int32_t rank = 0; rank < 4; rank++)
        chain.links[rank].wait_ns = 3 - rank;
    for (int32_t rank = 0; rank < 3; rank++) {
        send_to(&chain, rank, rank + 1, 100);
        send_to(&chain, rank + 1, rank, 100);
    }
    assert_order(&chain, "3 -> 2 -> 1 -> 0");
}

UNIT_TEST(a_long_ring_closes_whatever_its_first_rank_sent_to_set_up)
{
    enum {
        RANKS = 100000
    };
    for (int has_own_line = 0; has_own_line < 2; has_own_line++) {
        g_auto(hd_chain) chain = hd_chain_new(RANKS);
        for (int32_t rank = has_own_line; rank < RANKS; rank++)
            chain.links[rank].wait_ns = 1000 + rank % 7;
        chain.links[0].waits_elsewhere = has_own_line;
        for (int32_t rank = 2; rank < RANKS; rank++)
            send_to(&chain, 0, rank, 2);
        for (int32_t rank = 0; rank < RANKS; rank++)
            send_to(&chain, rank, (rank + 1) % RANKS, 100);
        assert_order(&chain, "0 -> 1 -> 2 -> ... -> 99999 -> 0");
    }
}

UNIT_TEST(a_rank_that_waits_to_send_waits_for_the_receiver)
{
    g_auto(hd_chain) chain = hd_chain_new(3);
    chain.waits_to_send = true;
    chain.links[0].wait_ns = 2;
    chain.links[1].wait_ns = 1;
    send_to(&chain, 0, 1, 10);
    send_to(&chain, 1, 2, 10);
    assert_order(&chain, "2 -> 1 -> 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_give_the_direction_where_messages_go_both_ways),
        cmocka_unit_test(a_long_ring_closes_whatever_its_first_rank_sent_to_set_up),
        cmocka_unit_test(a_rank_that_waits_to_send_waits_for_the_receiver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
