#include "host/account/kernel_time.h"

#include "core/base/attributes.h"

#include <math.h>

/* The ticks cover the same period as the costs if their processor times differ by less. */
#define SLACK_SHARE 0.01
#define SLACK_NS ((double)HD_MILLISECOND)
/* A tick of most kernels. */
#define PIECE_NS (4 * HD_MILLISECOND)

static uint64_t room_in(const hd_cost *cost, hd_metric_id metric, bool was_seen)
{
    uint64_t kernel_ns = hd_cost_values(cost)[metric];
    return (kernel_ns > 0) == was_seen ? cost->cpu_ns - kernel_ns : 0;
}

/* Shares out time among the costs that were, or were not, seen in the kernel, and returns the rest.
 * It goes in pieces, as if sampled, since a sliver for every cost would swell the recording. */
static double fill(hd_costs *costs, hd_metric_id metric, bool was_seen, double lacking_ns)
{
    double room_ns = 0, owed_ns = 0;
    guint last = 0;
    for (guint i = 0; i < costs->len; i++) {
        uint64_t own_ns = room_in(hd_cost_at(costs, i), metric, was_seen);
        room_ns += (double)own_ns;
        last = own_ns ? i : last;
    }
    double share = room_ns > lacking_ns ? lacking_ns / room_ns : 1;
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        uint64_t own_ns = room_in(cost, metric, was_seen);
        owed_ns += share * (double)own_ns;
        uint64_t piece_ns = owed_ns < (double)own_ns ? (uint64_t)MAX(owed_ns, 0) : own_ns;
        if (piece_ns < MIN(own_ns, PIECE_NS) && i != last)
            continue;
        hd_cost_values(cost)[metric] += piece_ns;
        owed_ns -= (double)piece_ns;
    }
    return MAX(lacking_ns - room_ns, 0) + MAX(owed_ns, 0);
}

void hd_fit_kernel_time(hd_costs *costs, hd_metric_id metric, const hd_kernel_ticks *ticks)
{
    double cpu_ns = 0, seen_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        uint64_t *kernel_ns = &hd_cost_values(cost)[metric];
        *kernel_ns = MIN(*kernel_ns, cost->cpu_ns);
        cpu_ns += (double)cost->cpu_ns;
        seen_ns += (double)*kernel_ns;
    }
    double ticked_ns = (double)ticks->user_ns + (double)ticks->kernel_ns;
    if (ticked_ns <= 0 || fabs(cpu_ns - (double)ticks->cpu_ns) > SLACK_SHARE * cpu_ns + SLACK_NS)
        return;
    double wanted_ns = cpu_ns * (double)ticks->kernel_ns / ticked_ns;
    if (wanted_ns >= seen_ns) {
        fill(costs, metric, false, fill(costs, metric, true, wanted_ns - seen_ns));
        return;
    }
    for (guint i = 0; i < costs->len; i++) {
        uint64_t *kernel_ns = &hd_cost_values(hd_cost_at(costs, i))[metric];
        *kernel_ns = (uint64_t)((double)*kernel_ns * (wanted_ns / seen_ns));
    }
}
