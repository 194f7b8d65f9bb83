#include "host/store/thread_codec.h"

#include "host/store/packing.h"

enum {
    THREAD_NUMBERS = 5,
    COST_NUMBERS = 7,
    BIN_NUMBERS = 3
};

/* The exclusive ors are zero in the usual case, which compresses to nothing. */
static void pack_thread(GByteArray *numbers, const hd_thread_profile *thread)
{
    g_autofree uint64_t *values =
        g_new(uint64_t, THREAD_NUMBERS + COST_NUMBERS * (size_t)thread->costs->len +
                            BIN_NUMBERS * (size_t)thread->bins->len);
    uint64_t *next = values;
    *next++ = thread->flags;
    *next++ = thread->origin_ns;
    *next++ = thread->bin_ns;
    *next++ = thread->costs->len;
    for (guint i = 0; i < thread->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(thread->costs, i);
        *next++ = cost->path;
        *next++ = cost->physical ^ cost->path;
        *next++ = cost->state;
        *next++ = cost->idle_ns;
        *next++ = cost->samples;
        *next++ = cost->time_ns;
        *next++ = cost->cpu_ns ^ cost->time_ns;
    }
    *next++ = thread->bins->len;
    for (guint i = 0; i < thread->bins->len; i++) {
        const hd_bin_record *bin = &g_array_index(thread->bins, hd_bin_record, i);
        *next++ = bin->total;
        *next++ = bin->filled ^ HD_BIN_FULL;
        *next++ = bin->on_cpu ^ HD_BIN_FULL;
    }
    hd_pack_numbers(numbers, values, (size_t)(next - values));
}

/* After the threads, each further metric that has any value follows with its id and all values. */
static void pack_metric(GByteArray *numbers, const GArray *threads, hd_metric_id metric)
{
    guint start = numbers->len;
    bool has_any = false;
    hd_pack_number(numbers, metric);
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        g_autofree uint64_t *values = g_new(uint64_t, costs->len);
        for (guint i = 0; i < costs->len; i++)
            has_any |= (values[i] = hd_cost_values(hd_cost_at(costs, i))[metric]) != 0;
        hd_pack_numbers(numbers, values, costs->len);
    }
    if (!has_any)
        g_byte_array_set_size(numbers, start);
}

GByteArray *hd_threads_pack(const GArray *threads)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    hd_pack_number(numbers, threads->len);
    for (guint i = 0; i < threads->len; i++)
        pack_thread(numbers, &g_array_index(threads, hd_thread_profile, i));
    guint width = threads->len ? g_array_index(threads, hd_thread_profile, 0).costs->width : 0;
    for (hd_metric_id metric = HD_BASIC_METRICS; metric < width; metric++)
        pack_metric(numbers, threads, metric);
    return hd_pack_finish(numbers);
}

static void unpack_thread(hd_unpacker *numbers, hd_id path_count, hd_thread_profile *thread)
{
    thread->flags = (uint32_t)hd_unpack_number(numbers);
    thread->origin_ns = hd_unpack_below(numbers, HD_ORIGIN_NS_LIMIT);
    thread->bin_ns = hd_unpack_below(numbers, HD_BIN_NS_LIMIT);
    hd_costs_resize(thread->costs, hd_unpack_count(numbers, COST_NUMBERS));
    for (guint i = 0; i < thread->costs->len; i++) {
        hd_cost *cost = hd_cost_at(thread->costs, i);
        cost->path = (hd_id)hd_unpack_below(numbers, path_count);
        cost->physical = (hd_id)hd_unpack_number(numbers) ^ cost->path;
        cost->state = (hd_state)hd_unpack_below(numbers, HD_STATE_COUNT);
        cost->idle_ns = hd_unpack_number(numbers);
        cost->samples = hd_unpack_number(numbers);
        cost->time_ns = hd_unpack_number(numbers);
        cost->cpu_ns = hd_unpack_number(numbers) ^ cost->time_ns;
        numbers->failed |= cost->physical >= path_count;
    }
    g_array_set_size(thread->bins, hd_unpack_count(numbers, BIN_NUMBERS));
    numbers->failed |= thread->bins->len > HD_TIMELINE_BINS;
    for (guint i = 0; i < thread->bins->len; i++) {
        hd_bin_record *bin = &g_array_index(thread->bins, hd_bin_record, i);
        bin->total = (uint32_t)hd_unpack_number(numbers);
        bin->filled = (uint16_t)(hd_unpack_number(numbers) ^ HD_BIN_FULL);
        bin->on_cpu = (uint16_t)(hd_unpack_number(numbers) ^ HD_BIN_FULL);
        numbers->failed |= bin->filled && bin->total >= thread->costs->len;
    }
}

GArray *hd_threads_unpack(const void *blob, size_t size, hd_id path_count, guint width)
{
    g_auto(hd_unpacker) numbers = hd_unpack_start(blob, size);
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    for (uint32_t left = hd_unpack_count(&numbers, THREAD_NUMBERS); left && !numbers.failed; left--)
        unpack_thread(&numbers, path_count, hd_thread_profiles_add(threads, width));
    while (!numbers.failed && numbers.position < numbers.size) {
        hd_metric_id metric = (hd_metric_id)hd_unpack_below(&numbers, width);
        for (guint t = 0; t < threads->len; t++) {
            const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
            for (guint i = 0; i < costs->len; i++)
                hd_cost_values(hd_cost_at(costs, i))[metric] = hd_unpack_number(&numbers);
        }
    }
    return numbers.failed ? NULL : g_steal_pointer(&threads);
}
