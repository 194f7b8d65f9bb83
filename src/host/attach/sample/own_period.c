#include "host/attach/sample/own_period.h"

#include "core/format/mpi_records.h"
#include "core/job/checkpoint.h"
#include "core/os/clock.h"

#include <string.h>

struct hd_own_period {
    hd_target *target;
    uint64_t address;
    hd_segment_header *before;
};

/* The tables that a period keeps, and the words of their records that are sums. The others, such as
 * a peak or a list of waits, cannot be cut to a period. */
#define SUMS(type, first, end) sizeof(type), offsetof(type, first), offsetof(type, end)
static const struct {
    uint32_t kind, record_size, first, end;
} kept[] = {
    {HD_KIND_TEXT, 0, 0, 0},
    {HD_KIND_NOTICE, 0, 0, 0},
    {HD_KIND_MODULE, 0, 0, 0},
    {HD_KIND_NODE, 0, 0, 0},
    {HD_KIND_METRIC, 0, 0, 0},
    {HD_KIND_BIN, 0, 0, 0},
    {HD_KIND_MPI_IDENTITY, 0, 0, 0},
    {HD_KIND_THREAD, SUMS(hd_thread_record, samples, last_path)},
    {HD_KIND_TOTAL, sizeof(hd_total_record), offsetof(hd_total_record, values),
     sizeof(hd_total_record)},
    {HD_KIND_MPI_SITE, SUMS(hd_mpi_site_record, calls, in_timed_call)},
    {HD_KIND_MPI_SITE, sizeof(hd_mpi_site_record), offsetof(hd_mpi_site_record, sizes),
     sizeof(hd_mpi_site_record)},
    {HD_KIND_MPI_PEER, sizeof(hd_mpi_peer_record), offsetof(hd_mpi_peer_record, messages),
     sizeof(hd_mpi_peer_record)},
};

/* NULL after the last whole block. */
static hd_block_header *block_at(hd_segment_header *segment, uint64_t offset)
{
    hd_block_header *block = (hd_block_header *)((char *)segment + offset);
    return offset + sizeof *block <= segment->used && block->size >= sizeof *block &&
                   block->size <= segment->used - offset && block->size % HD_BLOCK_ALIGNMENT == 0 &&
                   (uint64_t)block->record_size * block->capacity <= block->size - sizeof *block
               ? block
               : NULL;
}

/* The loop's variable is `block`. */
#define EACH_BLOCK(segment)                                                    \
    for (hd_block_header *block = block_at(segment, sizeof *(segment)); block; \
         block = block_at(segment, (uint64_t)((char *)block - (char *)(segment)) + block->size))

/* A call that has not returned may span an end of the period. */
static void count_unfinished_calls(hd_segment_header *segment)
{
    EACH_BLOCK(segment)
    {
        hd_mpi_site_record *sites = (hd_mpi_site_record *)(block + 1);
        bool has_sites = block->kind == HD_KIND_MPI_SITE && block->record_size == sizeof *sites;
        for (uint32_t i = 0; has_sites && i < block->capacity; i++) {
            sites[i].timed_ns += sites[i].in_timed_call ? sites[i].unfinished_ns : 0;
            sites[i].in_timed_call = 0;
        }
    }
}

static hd_segment_header *copy_segment(const hd_target *target, uint64_t address)
{
    hd_segment_header header;
    if (!hd_target_read(target, address, &header, sizeof header) ||
        !hd_segment_header_is_valid(&header) || header.version != HD_SEGMENT_VERSION ||
        header.used > HD_SEGMENT_BYTES)
        return NULL;
    g_autofree hd_segment_header *copy = g_malloc(header.used);
    /* The newest block may have no pages yet. */
    size_t size = hd_target_read_some(target, address, copy, header.used);
    if (size < sizeof header)
        return NULL;
    copy->used = size;
    copy->alive_ns = hd_os_now_ns() - copy->start_monotonic_ns;
    count_unfinished_calls(copy);
    return g_steal_pointer(&copy);
}

hd_own_period *hd_own_period_begin(hd_target *target, pid_t pid)
{
    for (guint i = 0; i < target->mappings->len; i++) {
        const hd_mapping *mapping = &g_array_index(target->mappings, hd_mapping, i);
        /* Reading a device's memory may have effects. */
        g_autofree hd_segment_header *before =
            mapping->offset == 0 && strstr(mapping->path, "/heddle") && !mapping->may_be_code
                ? copy_segment(target, mapping->start)
                : NULL;
        /* A process also maps the start of a neighbour's. */
        if (before && before->pid == pid) {
            hd_own_period period = {target, mapping->start, g_steal_pointer(&before)};
            return g_memdup2(&period, sizeof period);
        }
    }
    return NULL;
}

void hd_own_period_free(hd_own_period *period)
{
    if (!period)
        return;
    hd_target_free(period->target);
    g_free(period->before);
    g_free(period);
}

static void subtract(hd_block_header *block, const hd_block_header *before, uint32_t first,
                     uint32_t end)
{
    for (size_t record = 0; before && record < block->capacity; record++) {
        for (size_t at = record * block->record_size + first;
             at < record * block->record_size + end; at += sizeof(uint64_t)) {
            uint64_t *sum = (uint64_t *)((char *)(block + 1) + at);
            *sum -= MIN(*sum, *(const uint64_t *)((const char *)(before + 1) + at));
        }
    }
}

/* Blocks never move, so an older copy has the same one at the same place, or none. */
static void cut_block(hd_block_header *block, const hd_block_header *before)
{
    before = before && before->kind == block->kind && before->size == block->size ? before : NULL;
    bool is_kept = block->owner != HD_OWNER_PROCESS && block->record_size == sizeof(uint64_t) &&
                   (block->kind & 0xffffff) == (HD_KIND_VALUES(0) & 0xffffff);
    if (is_kept)
        subtract(block, before, 0, block->record_size);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        is_kept |= kept[i].kind == block->kind;
        if (kept[i].kind == block->kind && kept[i].record_size == block->record_size)
            subtract(block, before, kept[i].first, kept[i].end);
    }
    if (!is_kept)
        block->kind = 0;
}

static void shift_timeline(hd_segment_header *segment, uint32_t number, hd_thread_record *thread,
                           uint64_t start_ns)
{
    uint64_t dropped =
        thread->bin_ns ? (start_ns - MIN(thread->origin_ns, start_ns)) / thread->bin_ns : 0;
    thread->origin_ns -= MIN(thread->origin_ns, start_ns);
    g_autoptr(GPtrArray) bins = g_ptr_array_new();
    EACH_BLOCK(segment)
    {
        bool has_bins = block->kind == HD_KIND_BIN && block->owner == number &&
                        block->record_size == sizeof(hd_bin_record) &&
                        block->first_index == bins->len;
        for (uint32_t i = 0; has_bins && i < block->capacity; i++)
            g_ptr_array_add(bins, (hd_bin_record *)(block + 1) + i);
    }
    for (guint i = 0; i < bins->len; i++)
        *(hd_bin_record *)bins->pdata[i] = i + dropped < bins->len
                                               ? *(hd_bin_record *)bins->pdata[i + dropped]
                                               : (hd_bin_record){0};
}

hd_segment_header *hd_own_period_read(const hd_own_period *period,
                                      const hd_segment_header *identity)
{
    hd_segment_header *segment = copy_segment(period->target, period->address);
    if (!segment)
        return NULL;
    uint64_t start_ns = period->before->alive_ns, used = segment->used, end_ns = segment->alive_ns;
    EACH_BLOCK(segment)
    {
        cut_block(block, block_at(period->before, (uint64_t)((char *)block - (char *)segment)));
        hd_thread_record *threads = (hd_thread_record *)(block + 1);
        bool has_threads = block->kind == HD_KIND_THREAD && block->record_size == sizeof *threads;
        for (uint32_t i = 0; has_threads && i < block->capacity; i++)
            shift_timeline(segment, block->first_index + i, &threads[i], start_ns);
    }
    memcpy(segment, identity, sizeof *identity);
    segment->used = used;
    segment->alive_ns = end_ns - start_ns;
    return segment;
}
