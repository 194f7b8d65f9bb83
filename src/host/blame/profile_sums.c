#include "host/blame/profile_sums.h"

#include "core/base/hash.h"
#include "host/blame/exact_sum.h"

#include <stdlib.h>

#define FIRST_CAPACITY 8

typedef struct {
    hd_id activity; /* 0 in a free place */
    hd_exact_sum ns;
} entry;

/* Open addressing. The amounts lie in the table itself, as a miss of the cache is most of the cost
 * of adding one. */
typedef struct {
    entry *entries;
    uint32_t capacity, count;
} table;

struct hd_profile_sums {
    GArray *tables; /* by sum */
    uint32_t count;
};

hd_profile_sums *hd_profile_sums_new(void)
{
    hd_profile_sums *sums = g_new(hd_profile_sums, 1);
    *sums = (hd_profile_sums){g_array_new(FALSE, TRUE, sizeof(table)), 0};
    return sums;
}

void hd_profile_sums_free(hd_profile_sums *sums)
{
    for (guint i = 0; i < sums->tables->len; i++)
        g_free(g_array_index(sums->tables, table, i).entries);
    g_array_unref(sums->tables);
    g_free(sums);
}

static table table_of(const hd_profile_sums *sums, uint32_t sum)
{
    return sum < sums->tables->len ? g_array_index(sums->tables, table, sum) : (table){0};
}

static uint32_t home_of(const table *amounts, hd_id activity)
{
    return (uint32_t)hd_hash_pair(activity, 0) & (amounts->capacity - 1);
}

static entry *place_of(const table *amounts, hd_id activity)
{
    uint32_t i = home_of(amounts, activity);
    while (amounts->entries[i].activity && amounts->entries[i].activity != activity)
        i = (i + 1) & (amounts->capacity - 1);
    return &amounts->entries[i];
}

static void grow(table *amounts)
{
    table old = *amounts;
    amounts->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
    amounts->entries = g_new0(entry, amounts->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].activity)
            *place_of(amounts, old.entries[i].activity) = old.entries[i];
    }
    g_free(old.entries);
}

static void add(hd_profile_sums *sums, uint32_t sum, hd_id activity, hd_exact_sum ns)
{
    if (sum >= sums->tables->len)
        g_array_set_size(sums->tables, sum + 1);
    table *amounts = &g_array_index(sums->tables, table, sum);
    if (amounts->count * 4 >= amounts->capacity * 3)
        grow(amounts);
    entry *place = place_of(amounts, activity);
    if (!place->activity) {
        if (sums->count >= HD_PROFILE_SUMS_MAX)
            return;
        place->activity = activity;
        amounts->count++;
        sums->count++;
    }
    hd_exact_add(&place->ns, ns);
}

void hd_profile_sums_add(hd_profile_sums *sums, uint32_t sum, hd_id activity, double ns)
{
    add(sums, sum, activity, hd_exact(ns));
}

void hd_profile_sums_expect(const hd_profile_sums *sums, uint32_t sum, hd_id activity)
{
    table amounts = table_of(sums, sum);
    if (amounts.capacity)
        __builtin_prefetch(&amounts.entries[home_of(&amounts, activity)]);
}

static int by_activity(const void *a, const void *b)
{
    hd_id first = ((const hd_amount *)a)->activity, second = ((const hd_amount *)b)->activity;
    return (first > second) - (first < second);
}

void hd_profile_sums_append(const hd_profile_sums *sums, uint32_t sum, double factor,
                            GArray *amounts)
{
    table own = table_of(sums, sum);
    for (uint32_t i = 0; i < own.capacity; i++) {
        if (own.entries[i].activity)
            hd_amounts_add(amounts, own.entries[i].activity,
                           factor * hd_exact_value(own.entries[i].ns));
    }
    if (own.count)
        qsort(&g_array_index(amounts, hd_amount, amounts->len - own.count), own.count,
              sizeof(hd_amount), by_activity);
}

void hd_profile_sums_put(const hd_profile_sums *sums, uint32_t sum, GByteArray *bytes)
{
    table own = table_of(sums, sum);
    hd_buffer_put_number(bytes, own.count);
    for (uint32_t i = 0; i < own.capacity; i++) {
        if (own.entries[i].activity)
            HD_BUFFER_PUT(bytes, own.entries[i]);
    }
}

void hd_profile_sums_take(hd_profile_sums *sums, uint32_t sum, hd_buffer *buffer)
{
    for (uint64_t left = hd_buffer_take_number(buffer); left > 0; left--) {
        const entry *more = HD_BUFFER_TAKE(buffer, entry);
        add(sums, sum, more->activity, more->ns);
    }
}
