#include "host/placement/stored_hosts.h"

#include "core/base/attributes.h"
#include "host/placement/misplacement.h"
#include "host/store/steps.h"

#include <string.h>

/* Microseconds take less room, and the limit keeps sums of them from overflowing. */
#define MICROSECONDS_LIMIT (UINT64_C(1) << 50)
/* The fewest numbers that a thread or a neighbour takes. */
#define LEAST_NUMBERS 4

static void pack_time(GByteArray *numbers, uint64_t ns)
{
    hd_pack_number(numbers, MIN(ns / HD_MICROSECOND, MICROSECONDS_LIMIT - 1));
}

static uint64_t unpack_time(hd_unpacker *numbers)
{
    return hd_unpack_below(numbers, MICROSECONDS_LIMIT) * HD_MICROSECOND;
}

static void pack_mask(GByteArray *numbers, const hd_processor_mask *mask)
{
    size_t words = HD_MASK_WORDS;
    while (words > 0 && !mask->words[words - 1])
        words--;
    hd_pack_number(numbers, words);
    hd_pack_numbers(numbers, mask->words, words);
}

/* The mask must be empty. */
static void unpack_mask(hd_unpacker *numbers, hd_processor_mask *mask)
{
    uint64_t words = hd_unpack_below(numbers, HD_MASK_WORDS + 1);
    for (uint64_t i = 0; i < words; i++)
        mask->words[i] = hd_unpack_number(numbers);
}

static void pack_name(GByteArray *numbers, const char *name, size_t capacity)
{
    size_t length = strnlen(name, capacity - 1);
    hd_pack_number(numbers, length);
    for (size_t i = 0; i < length; i++)
        hd_pack_number(numbers, (uint8_t)name[i]);
}

static void unpack_name(hd_unpacker *numbers, char *name, size_t capacity)
{
    uint64_t length = hd_unpack_below(numbers, capacity);
    for (uint64_t i = 0; i < length; i++)
        name[i] = (char)hd_unpack_number(numbers);
    name[length] = '\0';
}

static uint32_t unpack_small(hd_unpacker *numbers)
{
    return (uint32_t)hd_unpack_number(numbers);
}

void hd_pack_survey(GByteArray *numbers, const hd_host *host)
{
    const hd_host_record *facts = &host->facts;
    hd_pack_numbers(numbers,
                    (uint64_t[]){facts->knows, facts->cgroup_version, facts->quota_us,
                                 facts->period_us, facts->throttling.periods,
                                 facts->throttling.throttled_periods},
                    6);
    pack_time(numbers, facts->throttling.throttled_ns);
    pack_time(numbers, facts->watched_ns);
    pack_mask(numbers, &facts->online);
    pack_mask(numbers, &facts->available);
    hd_pack_number(numbers, host->processors->len);
    for (guint i = 0; i < host->processors->len; i++) {
        const hd_processor_record *processor = HD_PROCESSOR_OF(host, i);
        hd_pack_numbers(numbers, (uint64_t[]){processor->core, processor->node}, 2);
        pack_time(numbers, processor->idle_ns);
        pack_time(numbers, processor->stolen_ns);
        pack_time(numbers, processor->counted_ns);
    }
}

static void unpack_survey(hd_unpacker *numbers, hd_host *host)
{
    hd_host_record *facts = &host->facts;
    facts->knows = unpack_small(numbers);
    facts->cgroup_version = unpack_small(numbers);
    facts->quota_us = hd_unpack_number(numbers);
    facts->period_us = hd_unpack_number(numbers);
    facts->throttling.periods = hd_unpack_number(numbers);
    facts->throttling.throttled_periods = hd_unpack_number(numbers);
    facts->throttling.throttled_ns = unpack_time(numbers);
    facts->watched_ns = unpack_time(numbers);
    unpack_mask(numbers, &facts->online);
    unpack_mask(numbers, &facts->available);
    g_array_set_size(host->processors, (guint)hd_unpack_below(numbers, HD_PROCESSORS_MAX + 1));
    for (guint i = 0; i < host->processors->len; i++) {
        hd_processor_record *processor = HD_PROCESSOR_OF(host, i);
        processor->core = unpack_small(numbers);
        processor->node = unpack_small(numbers) % HD_PROCESSORS_MAX;
        processor->idle_ns = unpack_time(numbers);
        processor->stolen_ns = unpack_time(numbers);
        processor->counted_ns = unpack_time(numbers);
    }
}

static void pack_thread(GByteArray *numbers, const hd_placed_thread *thread)
{
    hd_pack_number(numbers, thread->number);
    pack_name(numbers, thread->library, sizeof thread->library);
    pack_mask(numbers, &thread->allowed);
    pack_mask(numbers, &thread->used);
    pack_time(numbers, thread->cpu_ns);
    pack_time(numbers, thread->work_ns);
    pack_time(numbers, thread->spin_ns);
    pack_time(numbers, thread->openmp_ns);
    pack_time(numbers, thread->queued_ns);
}

static void unpack_thread(hd_unpacker *numbers, hd_placed_thread *thread)
{
    thread->number = unpack_small(numbers);
    unpack_name(numbers, thread->library, sizeof thread->library);
    unpack_mask(numbers, &thread->allowed);
    unpack_mask(numbers, &thread->used);
    numbers->failed |= hd_mask_next(&thread->allowed, 0) == HD_PROCESSORS_MAX;
    thread->cpu_ns = unpack_time(numbers);
    thread->work_ns = unpack_time(numbers);
    thread->spin_ns = unpack_time(numbers);
    thread->openmp_ns = unpack_time(numbers);
    thread->queued_ns = unpack_time(numbers);
}

static void pack_neighbours(GByteArray *numbers, const GArray *neighbours, guint count)
{
    hd_pack_number(numbers, count);
    for (guint i = 0; i < count; i++) {
        const hd_neighbour *neighbour = &g_array_index(neighbours, hd_neighbour, i);
        hd_pack_numbers(numbers, (uint64_t[]){(uint32_t)neighbour->pid, neighbour->processor}, 2);
        pack_time(numbers, neighbour->cpu_ns);
        pack_name(numbers, neighbour->name, sizeof neighbour->name);
    }
}

static void unpack_neighbours(hd_unpacker *numbers, GArray *neighbours)
{
    for (uint32_t left = hd_unpack_count(numbers, LEAST_NUMBERS); left > 0; left--) {
        hd_neighbour neighbour = {.pid = (int32_t)unpack_small(numbers)};
        neighbour.processor = unpack_small(numbers);
        neighbour.cpu_ns = unpack_time(numbers);
        unpack_name(numbers, neighbour.name, sizeof neighbour.name);
        g_array_append_val(neighbours, neighbour);
    }
}

void hd_pack_processes(GByteArray *numbers, const hd_host *host)
{
    for (guint i = 0; i < host->processes->len; i++) {
        const hd_placed_process *process = HD_PROCESS_OF(host, i);
        const hd_placement_settings *settings = &process->settings;
        hd_pack_numbers(numbers,
                        (uint64_t[]){(uint32_t)process->rank, (uint32_t)process->pid,
                                     process->launcher % HD_LAUNCHERS, settings->openmp_threads,
                                     settings->openmp_binding % HD_OPENMP_BINDINGS,
                                     settings->for_task, settings->for_host},
                        7);
        pack_mask(numbers, &process->allowed_at_start);
        pack_time(numbers, process->start_ns);
        pack_time(numbers, process->end_ns - process->start_ns);
        pack_time(numbers, process->runtime_ns);
        pack_time(numbers, process->busiest_own_ns);
        pack_time(numbers, process->cpu_ns);
        hd_pack_number(numbers, process->threads);
        for (uint32_t t = 0; t < process->threads; t++)
            pack_thread(numbers, HD_THREAD_OF(host, process->first_thread + t));
        pack_neighbours(numbers, host->neighbours,
                        i + 1 == host->processes->len ? host->neighbours->len : 0);
    }
}

static void unpack_process(hd_unpacker *numbers, int32_t ranks, hd_host *host)
{
    hd_placed_process process = {.first_thread = host->threads->len};
    process.rank = (int32_t)hd_unpack_below(numbers, (uint64_t)ranks);
    process.pid = (int32_t)unpack_small(numbers);
    process.launcher = (hd_launcher_kind)hd_unpack_below(numbers, HD_LAUNCHERS);
    process.settings.openmp_threads = unpack_small(numbers);
    process.settings.openmp_binding = (uint32_t)hd_unpack_below(numbers, HD_OPENMP_BINDINGS);
    process.settings.for_task = unpack_small(numbers);
    process.settings.for_host = unpack_small(numbers);
    unpack_mask(numbers, &process.allowed_at_start);
    process.start_ns = unpack_time(numbers);
    process.end_ns = process.start_ns + unpack_time(numbers);
    process.runtime_ns = unpack_time(numbers);
    process.busiest_own_ns = unpack_time(numbers);
    process.cpu_ns = unpack_time(numbers);
    process.threads = hd_unpack_count(numbers, LEAST_NUMBERS);
    for (uint32_t t = 0; t < process.threads && !numbers->failed; t++) {
        g_array_set_size(host->threads, host->threads->len + 1);
        hd_placed_thread *thread = HD_THREAD_OF(host, host->threads->len - 1);
        thread->process = host->processes->len;
        unpack_thread(numbers, thread);
    }
    g_array_append_val(host->processes, process);
    unpack_neighbours(numbers, host->neighbours);
}

/* NULL if the numbers make no sense. */
static hd_host *unpack_host(const char *name, hd_unpacker *numbers, int32_t ranks)
{
    g_autoptr(hd_host) host = hd_host_new(name);
    unpack_survey(numbers, host);
    while (!numbers->failed && numbers->position < numbers->size)
        unpack_process(numbers, ranks, host);
    if (numbers->failed || !host->threads->len)
        return NULL;
    hd_host_complete(host);
    return g_steal_pointer(&host);
}

void hd_host_write(hd_writer *writer, uint32_t step, const char *name, const GByteArray *survey,
                   const GByteArray *processes)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    g_autoptr(hd_host) unsurveyed = hd_host_new(name);
    if (survey->len)
        g_byte_array_append(numbers, survey->data, survey->len);
    else
        hd_pack_survey(numbers, unsurveyed);
    g_byte_array_append(numbers, processes->data, processes->len);
    g_autoptr(hd_host) host =
        unpack_host(name, &(hd_unpacker){.bytes = numbers->data, .size = numbers->len}, INT32_MAX);
    if (!host)
        return;
    g_autoptr(GByteArray) blob = hd_pack_finish(numbers);
    HD_WRITE_ROW(writer, "hosts", HD_INT(step), HD_TEXT(name), HD_INT(hd_host_is_suspect(host)),
                 HD_BLOB(blob->data, blob->len));
}

bool hd_each_host(hd_recording *step, hd_host_choice choice, hd_host_visitor *visit, void *context,
                  uint32_t *count, GError **error)
{
    g_auto(hd_rows) rows = hd_rows_of_steps(
        step, choice == HD_ALL_HOSTS
                  ? "SELECT name, placement FROM hosts WHERE" HD_IN_STEPS "ORDER BY rowid"
                  : "SELECT name, CASE WHEN suspect THEN placement END FROM hosts"
                    " WHERE" HD_IN_STEPS "ORDER BY rowid");
    *count = 0;
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows)); ++*count) {
        if (choice == HD_SUSPECT_HOSTS && sqlite3_column_type(row, 1) == SQLITE_NULL)
            continue;
        g_auto(hd_unpacker) numbers = hd_column_numbers(row, 1);
        g_autoptr(hd_host) host = unpack_host(hd_column_text(row, 0), &numbers, step->job->ranks);
        if (!host)
            return hd_database_damaged(step->path, error);
        visit(host, context);
    }
    return !rows.failed || hd_database_damaged(step->path, error);
}
