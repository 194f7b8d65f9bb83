#include "host/model/rank_set.h"

#include <string.h>

#define RANGE(set, index) g_array_index(set, hd_rank_range, index)

hd_rank_set *hd_rank_set_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(hd_rank_range));
}

hd_rank_set *hd_rank_set_of(int32_t first, int32_t last)
{
    return g_array_append_vals(hd_rank_set_new(), &(hd_rank_range){first, last}, first <= last);
}

static guint first_range_reaching(const hd_rank_set *set, int64_t rank)
{
    if (set->len == 0 || RANGE(set, set->len - 1).last < rank)
        return set->len;
    guint low = 0, high = set->len - 1;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (RANGE(set, middle).last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void hd_rank_set_add_range(hd_rank_set *set, hd_rank_range range)
{
    guint start = first_range_reaching(set, (int64_t)range.first - 1), end = start;
    for (; end < set->len && RANGE(set, end).first <= (int64_t)range.last + 1; end++) {
        range.first = MIN(range.first, RANGE(set, end).first);
        range.last = MAX(range.last, RANGE(set, end).last);
    }
    if (end == start) {
        g_array_insert_val(set, start, range);
        return;
    }
    RANGE(set, start) = range;
    g_array_remove_range(set, start + 1, end - start - 1);
}

void hd_rank_set_add(hd_rank_set *set, int32_t rank)
{
    hd_rank_set_add_range(set, (hd_rank_range){rank, rank});
}

void hd_rank_set_add_all(hd_rank_set *set, const hd_rank_set *other)
{
    for (guint i = 0; i < other->len; i++)
        hd_rank_set_add_range(set, RANGE(other, i));
}

hd_rank_set *hd_rank_set_without(const hd_rank_set *set, const hd_rank_set *other)
{
    hd_rank_set *rest = hd_rank_set_new();
    for (guint i = 0; i < set->len; i++) {
        int64_t next = RANGE(set, i).first, last = RANGE(set, i).last;
        for (guint j = first_range_reaching(other, next); next <= last; j++) {
            int64_t end = j < other->len ? MIN(RANGE(other, j).first, last + 1) : last + 1;
            if (next < end)
                hd_rank_set_add_range(rest, (hd_rank_range){(int32_t)next, (int32_t)(end - 1)});
            next = (j < other->len ? RANGE(other, j).last : last) + 1;
        }
    }
    return rest;
}

bool hd_rank_set_contains(const hd_rank_set *set, int32_t rank)
{
    guint index = first_range_reaching(set, rank);
    return index < set->len && RANGE(set, index).first <= rank;
}

uint64_t hd_rank_set_size(const hd_rank_set *set)
{
    uint64_t size = 0;
    for (guint i = 0; i < set->len; i++)
        size += (uint64_t)((int64_t)RANGE(set, i).last - RANGE(set, i).first) + 1;
    return size;
}

int32_t hd_rank_set_last(const hd_rank_set *set)
{
    return set && set->len ? RANGE(set, set->len - 1).last : -1;
}

char *hd_rank_set_format(const hd_rank_set *set)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < set->len; i++) {
        g_string_append_printf(text, "%s%d", i ? "," : "", RANGE(set, i).first);
        if (RANGE(set, i).last > RANGE(set, i).first)
            g_string_append_printf(text, "-%d", RANGE(set, i).last);
    }
    return g_string_free(text, FALSE);
}

char *hd_rank_set_label(const hd_rank_set *set)
{
    g_autofree char *list = hd_rank_set_format(set);
    return g_strconcat(!set->len ? "" : hd_rank_set_size(set) > 1 ? "ranks " : "rank ", list, NULL);
}

static bool read_rank(const char **text, int32_t *rank)
{
    const char *digits = *text + strspn(*text, " ");
    if (!g_ascii_isdigit(*digits))
        return false;
    char *end;
    guint64 value = g_ascii_strtoull(digits, &end, 10);
    *text = end + strspn(end, " ");
    *rank = (int32_t)value;
    return value <= INT32_MAX;
}

static bool read_range(const char **text, hd_rank_range *range)
{
    if (!read_rank(text, &range->first))
        return false;
    range->last = range->first;
    if (**text != '-')
        return true;
    ++*text;
    return read_rank(text, &range->last) && range->last >= range->first;
}

hd_rank_set *hd_rank_set_parse(const char *what, const char *text, GError **error)
{
    g_autoptr(hd_rank_set) set = hd_rank_set_new();
    const char *next = text;
    do {
        hd_rank_range range;
        if (!read_range(&next, &range)) {
            hd_fail(error,
                    "%s '%s' is not a list of ranks.\nWrite it like 0,4-7, each range rising.",
                    what, text);
            return NULL;
        }
        hd_rank_set_add_range(set, range);
        next += strspn(next, ", ");
    } while (*next);
    return g_steal_pointer(&set);
}
