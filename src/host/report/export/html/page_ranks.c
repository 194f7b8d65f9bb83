#include "host/report/export/html/page_ranks.h"

#include "host/query/bands.h"

/* Reading every process of more ranks would take longer than a few seconds. */
#define MOST_READ_RANKS 1024
#define MOST_CULPRITS 8

static hd_rank_set *chosen_between(const hd_report *report, int32_t first, int32_t last)
{
    hd_rank_set *between = hd_rank_set_of(first, last);
    if (!report->filter.ranks)
        return between;
    g_autoptr(hd_rank_set) others = hd_rank_set_without(between, report->filter.ranks);
    hd_rank_set *chosen = hd_rank_set_without(between, others);
    g_array_unref(between);
    return chosen;
}

static hd_rank_set *some_ranks(const hd_report *report, const GPtrArray *findings)
{
    hd_rank_set *some = hd_rank_set_new();
    for (guint i = 0; i < MIN(findings->len, MOST_CULPRITS); i++) {
        const hd_rank_set *culprits = ((const hd_finding *)findings->pdata[i])->ranks;
        int32_t rank = culprits->len ? g_array_index(culprits, hd_rank_range, 0).first : HD_NO_RANK;
        if (hd_filter_has_rank(&report->filter, rank))
            hd_rank_set_add(some, rank);
    }
    g_autoptr(GArray) steps = hd_bands_new(report->job, &report->filter,
                                           HD_PAGE_MOST_BANDS - (guint)hd_rank_set_size(some));
    for (guint i = 0; i < steps->len; i++)
        hd_rank_set_add(some, g_array_index(steps, hd_band, i).first);
    return some;
}

hd_page_ranks hd_page_ranks_of(const hd_report *report, const GPtrArray *findings)
{
    g_autoptr(hd_rank_set) chosen = chosen_between(report, 0, MAX(report->job->ranks, 1) - 1);
    hd_page_ranks ranks = {.is_part = hd_rank_set_size(chosen) > MOST_READ_RANKS,
                           .sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    ranks.read = ranks.is_part ? some_ranks(report, findings) : g_array_ref(chosen);
    ranks.bands = hd_bands_new(report->job, &(hd_filter){.ranks = ranks.read}, HD_PAGE_MOST_BANDS);
    for (guint i = 0; i < ranks.bands->len; i++) {
        const hd_band *band = &g_array_index(ranks.bands, hd_band, i);
        g_ptr_array_add(ranks.sets, chosen_between(report, band->first, band->last));
    }
    g_ptr_array_add(ranks.sets, ranks.read);
    return ranks;
}

void hd_page_ranks_clear(hd_page_ranks *ranks)
{
    g_array_unref(ranks->bands);
    g_ptr_array_unref(ranks->sets);
}
