#include "host/advice/claims.h"

#include "host/blame/stored_losses.h"

hd_loss *hd_loss_with_places(const hd_facts *facts, hd_loss_kind kind, GError **error)
{
    hd_loss *loss = &facts->losses->kinds[kind];
    bool is_unread = facts->recording && loss->total_ns > 0 && !loss->costs->len;
    return !is_unread || hd_loss_read_places(facts->recording, kind, loss, error) ? loss : NULL;
}

double hd_unclaimed_ns(const hd_facts *facts, const hd_advice *advice, hd_loss_kind kind)
{
    return MAX(facts->losses->kinds[kind].total_ns - advice->claimed_ns[kind], 0);
}

double hd_claim_anywhere(const hd_facts *facts, hd_advice *advice, double ns)
{
    double left_ns = 0;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++)
        left_ns += hd_unclaimed_ns(facts, advice, kind);
    double share = left_ns > 0 ? CLAMP(ns / left_ns, 0, 1) : 0;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++)
        advice->claimed_ns[kind] += share * hd_unclaimed_ns(facts, advice, kind);
    return share * left_ns;
}

/* Returns the part of the loss that it took. */
static double take_from(hd_loss *loss, const hd_id *chosen, double share)
{
    double all_ns = 0, taken_ns = 0;
    for (guint i = 0; i < loss->costs->len; i++) {
        hd_cost *cost = hd_cost_at(loss->costs, i);
        uint64_t own_ns = chosen[cost->path] ? (uint64_t)(share * (double)cost->idle_ns) : 0;
        all_ns += (double)cost->idle_ns;
        taken_ns += (double)own_ns;
        cost->idle_ns -= MIN(own_ns, cost->idle_ns);
    }
    for (guint i = 0; taken_ns > 0 && i < loss->by_rank->len; i++) {
        hd_rank_loss *part = &g_array_index(loss->by_rank, hd_rank_loss, i);
        part->ns *= chosen[part->path] ? 1 - share : 1;
    }
    return taken_ns > 0 ? taken_ns / all_ns : 0;
}

bool hd_claim_at(const hd_facts *facts, hd_advice *advice, const hd_id *chosen, double share,
                 double *claimed_ns, GError **error)
{
    double sum_ns = 0;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++) {
        hd_loss *loss = hd_loss_with_places(facts, kind, error);
        if (!loss)
            return false;
        double ns =
            take_from(loss, chosen, CLAMP(share, 0, 1)) * hd_unclaimed_ns(facts, advice, kind);
        advice->claimed_ns[kind] += ns;
        sum_ns += ns;
    }
    if (claimed_ns)
        *claimed_ns = sum_ns;
    return true;
}
