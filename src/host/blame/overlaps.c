#include "host/blame/overlaps.h"

void hd_overlaps_survey(hd_overlaps *overlaps, const hd_rank_waits *waits)
{
    for (guint i = 0; i < waits->sightings->len; i++) {
        const hd_sighting *seen = &g_array_index(waits->sightings, hd_sighting, i);
        hd_exact_sum *sums = seen->activity ? overlaps->working_ns : overlaps->waiting_ns;
        hd_exact_add(&sums[seen->moment], hd_exact(seen->ns));
    }
}

void hd_overlaps_add(hd_overlaps *overlaps, const hd_overlaps *more)
{
    for (int moment = 0; moment < HD_MOMENTS; moment++) {
        hd_exact_add(&overlaps->waiting_ns[moment], more->waiting_ns[moment]);
        hd_exact_add(&overlaps->working_ns[moment], more->working_ns[moment]);
    }
}

double hd_overlaps_total_ns(const hd_overlaps *overlaps)
{
    double total_ns = 0;
    for (int moment = 0; moment < HD_MOMENTS; moment++) {
        if (hd_exact_value(overlaps->working_ns[moment]) > 0)
            total_ns += hd_exact_value(overlaps->waiting_ns[moment]);
    }
    return total_ns;
}

double hd_overlaps_judge(const hd_overlaps *overlaps, const hd_rank_waits *waits, GArray *amounts)
{
    double total_ns = 0;
    guint count = amounts->len;
    g_array_set_size(amounts, count + waits->sightings->len);
    for (guint i = 0; i < waits->sightings->len; i++) {
        const hd_sighting *seen = &g_array_index(waits->sightings, hd_sighting, i);
        double waiting_ns = hd_exact_value(overlaps->waiting_ns[seen->moment]);
        double working_ns = hd_exact_value(overlaps->working_ns[seen->moment]);
        if (seen->activity && waiting_ns > 0 && working_ns > 0) {
            double ns = seen->ns * waiting_ns / working_ns;
            g_array_index(amounts, hd_amount, count++) = (hd_amount){seen->activity, ns};
            total_ns += ns;
        }
    }
    g_array_set_size(amounts, count);
    return total_ns;
}
