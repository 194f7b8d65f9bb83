#include "host/advice/chain.h"

/* A peer with this many times fewer messages than another only takes part in setting up. */
#define FAR_FEWER 4
#define SHOWN_FIRST 3
#define SHOWN_LAST 2

hd_chain hd_chain_new(int32_t ranks)
{
    hd_chain chain = {.ranks = ranks, .links = g_new0(hd_chain_link, ranks)};
    for (int32_t rank = 0; rank < ranks; rank++)
        chain.links[rank].awaited = HD_NO_RANK;
    return chain;
}

void hd_chain_clear(hd_chain *chain)
{
    g_clear_pointer(&chain->links, g_free);
}

/* Of two peers that send alike, the one that waits less comes earlier in the chain. */
static bool is_likelier(const hd_chain *chain, const hd_chain_link *link, int32_t peer,
                        uint64_t messages)
{
    if (link->awaited == HD_NO_RANK || messages / FAR_FEWER > link->messages)
        return true;
    return link->messages / FAR_FEWER <= messages &&
           chain->links[peer].wait_ns < chain->links[link->awaited].wait_ns;
}

void hd_chain_add_traffic(const hd_mpi_traffic *traffic, void *context)
{
    hd_chain *chain = context;
    int32_t waiter = chain->waits_to_send ? traffic->source : traffic->dest;
    int32_t peer = chain->waits_to_send ? traffic->dest : traffic->source;
    hd_chain_link *link = &chain->links[waiter];
    if (link->wait_ns > 0) {
        chain->messages += (double)traffic->messages;
        chain->bytes += (double)traffic->bytes;
    }
    if (peer != waiter && is_likelier(chain, link, peer, traffic->messages)) {
        link->awaited = peer;
        link->messages = traffic->messages;
    }
}

/* The longest waiter, among those that nobody waits for if there are any. */
static int32_t last_rank(const hd_chain *chain)
{
    g_autofree bool *is_awaited = g_new0(bool, chain->ranks);
    for (const hd_chain_link *link = chain->links; link < chain->links + chain->ranks; link++) {
        if (link->wait_ns > 0 && link->awaited != HD_NO_RANK)
            is_awaited[link->awaited] = true;
    }
    int32_t longest = 0, end = HD_NO_RANK;
    for (int32_t rank = 0; rank < chain->ranks; rank++) {
        double wait_ns = chain->links[rank].wait_ns;
        longest = wait_ns > chain->links[longest].wait_ns ? rank : longest;
        if (!is_awaited[rank] && wait_ns > (end == HD_NO_RANK ? 0 : chain->links[end].wait_ns))
            end = rank;
    }
    return end == HD_NO_RANK ? longest : end;
}

static int32_t rank_before(const hd_chain *chain, int32_t rank, int32_t last)
{
    const hd_chain_link *link = &chain->links[rank];
    return link->wait_ns > 0 || (link->waits_elsewhere && link->awaited == last) ? link->awaited
                                                                                 : HD_NO_RANK;
}

GArray *hd_chain_order(const hd_chain *chain)
{
    int32_t last = last_rank(chain), rank = last;
    g_autofree bool *seen = g_new0(bool, chain->ranks);
    g_autoptr(GArray) backwards = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (; rank != HD_NO_RANK && !seen[rank]; rank = rank_before(chain, rank, last)) {
        seen[rank] = true;
        g_array_append_val(backwards, rank);
    }
    const int32_t *ranks = (const int32_t *)backwards->data;
    guint count = backwards->len, first = count - 1;
    bool is_ring = rank == last;
    for (guint i = 0; is_ring && i < count; i++)
        first = ranks[i] < ranks[first] ? i : first;
    GArray *order = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (guint i = 0; count > 0 && i < count + is_ring; i++)
        g_array_append_vals(order, &ranks[(first + count - i % count) % count], 1);
    return order;
}

char *hd_chain_words(const GArray *order)
{
    GString *words = g_string_new(NULL);
    bool is_long = order->len > SHOWN_FIRST + SHOWN_LAST + 1;
    for (guint i = 0; i < order->len; i++) {
        if (is_long && i == SHOWN_FIRST) {
            g_string_append(words, " -> ...");
            i = order->len - SHOWN_LAST;
        }
        g_string_append_printf(words, "%s%d", i ? " -> " : "", g_array_index(order, int32_t, i));
    }
    return g_string_free(words, FALSE);
}
