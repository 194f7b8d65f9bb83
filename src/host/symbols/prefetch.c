#include "host/symbols/prefetch.h"

#include "host/symbols/reader.h"
#include "host/symbols/side_thread.h"

#define ADDRESSES_MAX 256
#define THREADS_MAX 4

typedef struct {
    hd_symbol_file *file;
    uint64_t bytes;
    uint32_t count;
    uint64_t addresses[ADDRESSES_MAX];
} reading;

struct hd_symbol_prefetch {
    GHashTable *by_file;
    GPtrArray *readings;
    gint taken;
};

hd_symbol_prefetch *hd_symbol_prefetch_new(void)
{
    hd_symbol_prefetch *prefetch = g_new(hd_symbol_prefetch, 1);
    *prefetch = (hd_symbol_prefetch){.by_file = g_hash_table_new(NULL, NULL),
                                     .readings = g_ptr_array_new_with_free_func(g_free)};
    return prefetch;
}

void hd_symbol_prefetch_add(hd_symbol_prefetch *prefetch, hd_symbol_file *file, uint64_t address)
{
    if (!file->reader->prepare)
        return;
    reading *own = g_hash_table_lookup(prefetch->by_file, file);
    if (!own) {
        own = g_new0(reading, 1);
        own->file = file;
        own->bytes = file->reader->prepare(file);
        g_hash_table_insert(prefetch->by_file, file, own);
        g_ptr_array_add(prefetch->readings, own);
    }
    if (own->count < ADDRESSES_MAX)
        own->addresses[own->count++] = address;
}

static int longest_first(const void *a, const void *b)
{
    const reading *left = *(reading *const *)a, *right = *(reading *const *)b;
    return (left->bytes < right->bytes) - (left->bytes > right->bytes);
}

static gpointer take_readings(gpointer shared)
{
    hd_symbol_prefetch *prefetch = shared;
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(hd_location));
    for (guint next;
         (next = (guint)g_atomic_int_add(&prefetch->taken, 1)) < prefetch->readings->len;) {
        const reading *own = g_ptr_array_index(prefetch->readings, next);
        for (uint32_t i = 0; i < own->count; i++)
            hd_symbol_file_locate(own->file, own->addresses[i], locations);
    }
    return NULL;
}

void hd_symbol_prefetch_finish(hd_symbol_prefetch *prefetch)
{
    g_ptr_array_sort(prefetch->readings, longest_first);
    guint threads = MIN(MIN(g_get_num_processors(), THREADS_MAX), prefetch->readings->len);
    pthread_t helpers[THREADS_MAX];
    guint started = 0;
    while (started + 1 < threads &&
           hd_side_thread_start(&helpers[started], take_readings, prefetch))
        started++;
    take_readings(prefetch);
    for (guint i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    g_hash_table_unref(prefetch->by_file);
    g_ptr_array_unref(prefetch->readings);
    g_free(prefetch);
}
