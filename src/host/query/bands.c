#include "host/query/bands.h"

static void add_range(GArray *bands, hd_rank_range range, uint32_t band_size)
{
    for (int64_t next = range.first; next <= range.last;) {
        if (!bands->len || g_array_index(bands, hd_band, bands->len - 1).ranks == band_size)
            g_array_append_vals(bands, &(hd_band){.first = (int32_t)next}, 1);
        hd_band *band = &g_array_index(bands, hd_band, bands->len - 1);
        int64_t taken = MIN(range.last - next + 1, band_size - band->ranks);
        next += taken;
        band->ranks += (uint32_t)taken;
        band->last = (int32_t)(next - 1);
    }
}

GArray *hd_bands_new(const hd_job *job, const hd_filter *filter, guint most)
{
    g_autoptr(hd_rank_set) chosen = hd_rank_set_new();
    if (filter->ranks)
        hd_rank_set_add_all(chosen, filter->ranks);
    else
        hd_rank_set_add_range(chosen, (hd_rank_range){0, MAX(job->ranks, 1) - 1});
    uint32_t band_size = (uint32_t)((hd_rank_set_size(chosen) + most - 1) / most);
    GArray *bands = g_array_new(FALSE, FALSE, sizeof(hd_band));
    for (guint i = 0; i < chosen->len; i++)
        add_range(bands, g_array_index(chosen, hd_rank_range, i), band_size);
    return bands;
}

guint hd_band_of(const GArray *bands, int32_t rank)
{
    guint low = 0, high = bands->len - 1;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(bands, hd_band, middle).last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

char *hd_band_name(const hd_band *band)
{
    return band->first == band->last ? g_strdup_printf("%d", band->first)
                                     : g_strdup_printf("%d-%d", band->first, band->last);
}
