#include "host/segment/image.h"

#include "core/job/checkpoint.h"
#include "host/model/id_map.h"
#include "host/store/migration/quantities.h"
#include "host/util/reading.h"

#include <string.h>

/* A table may have gaps, but none that would make it much larger than the image. */
#define GAP_BYTES_MAX (4 << 20)

typedef struct {
    GPtrArray *blocks; /* const hd_block_header * */
    char *joined;
    uint32_t count;
} table;

struct hd_segment_image {
    hd_segment_header *header;
    hd_id_map *index; /* kind, owner and record size, to a position in `tables` plus one */
    GArray *tables;
};

static void clear_table(gpointer element)
{
    table *cleared = element;
    g_ptr_array_unref(cleared->blocks);
    g_free(cleared->joined);
}

static void add_block(hd_segment_image *image, const hd_block_header *block)
{
    uint64_t end = (uint64_t)block->first_index + block->capacity;
    if (!block->kind || !block->record_size ||
        (uint64_t)block->capacity * block->record_size > block->size - sizeof *block ||
        end > (image->header->used + GAP_BYTES_MAX) / block->record_size)
        return;
    uint32_t id = hd_id_map_add(image->index, (uint64_t)block->kind << 32 | block->owner,
                                block->record_size, image->tables->len + 1);
    if (id > image->tables->len)
        g_array_append_vals(image->tables, &(table){.blocks = g_ptr_array_new()}, 1);
    table *owner = &g_array_index(image->tables, table, id - 1);
    g_ptr_array_add(owner->blocks, (gpointer)block);
    owner->count = MAX(owner->count, (uint32_t)end);
}

static hd_segment_image *adopt(hd_segment_header *header)
{
    hd_segment_image *image = g_new(hd_segment_image, 1);
    *image = (hd_segment_image){header, hd_id_map_new(), g_array_new(FALSE, FALSE, sizeof(table))};
    g_array_set_clear_func(image->tables, clear_table);
    uint64_t used = header->used;
    for (uint64_t offset = sizeof *header; used - offset >= sizeof(hd_block_header);) {
        const hd_block_header *block = (const hd_block_header *)((char *)header + offset);
        if (block->size == 0 || block->size % HD_BLOCK_ALIGNMENT || block->size > used - offset)
            break;
        add_block(image, block);
        offset += block->size;
    }
    return image;
}

static bool is_proven(const void *bytes, size_t size, uint64_t proven)
{
    const hd_segment_header *header = bytes;
    return proven && size >= sizeof *header && header->checksum == proven && header->used == size &&
           hd_segment_header_is_valid(header);
}

hd_segment_image *hd_segment_image_read(const char *path, uint64_t proven, GError **error)
{
    gsize size;
    g_autofree char *bytes = hd_read_file(path, &size, error);
    if (!bytes || !(is_proven(bytes, size, proven) || hd_checkpoint_is_whole(bytes, size)))
        return NULL;
    return adopt((hd_segment_header *)g_steal_pointer(&bytes));
}

hd_segment_image *hd_segment_image_copy_start(const hd_segment_header *segment, size_t size)
{
    hd_segment_header *header = g_memdup2(segment, size);
    header->used = size;
    return adopt(header);
}

hd_segment_image *hd_segment_image_copy(const hd_segment_header *segment)
{
    return hd_segment_image_copy_start(segment, segment->used);
}

void hd_segment_image_free(hd_segment_image *image)
{
    g_array_unref(image->tables);
    hd_id_map_free(image->index);
    g_free(image->header);
    g_free(image);
}

const hd_segment_header *hd_segment_image_header(const hd_segment_image *image)
{
    return image->header;
}

hd_records hd_segment_image_table(hd_segment_image *image, uint32_t kind, uint32_t owner,
                                  size_t record_size)
{
    uint32_t id = hd_id_map_find(image->index, (uint64_t)kind << 32 | owner, record_size);
    if (!id)
        return (hd_records){0};
    table *found = &g_array_index(image->tables, table, id - 1);
    if (!found->joined) {
        /* The extra zero ends the last text. */
        found->joined = g_malloc0(found->count * record_size + 1);
        for (guint i = 0; i < found->blocks->len; i++) {
            const hd_block_header *block = g_ptr_array_index(found->blocks, i);
            memcpy(found->joined + block->first_index * record_size, block + 1,
                   block->capacity * record_size);
        }
    }
    return (hd_records){found->joined, found->count};
}

hd_records hd_segment_image_threads(hd_segment_image *image)
{
    hd_records threads =
        hd_segment_image_table(image, HD_KIND_THREAD, HD_OWNER_PROCESS, sizeof(hd_thread_record));
    const hd_thread_record *records = threads.records;
    while (threads.count > 0 && !records[threads.count - 1].started)
        threads.count--;
    return threads;
}

void hd_segment_image_metrics(hd_segment_image *image, const hd_metric *metrics[HD_METRIC_SLOTS])
{
    hd_records described =
        hd_segment_image_table(image, HD_KIND_METRIC, HD_OWNER_PROCESS, sizeof(hd_metric_record));
    const hd_metric_record *records = described.records;
    for (uint32_t slot = 0; slot < HD_METRIC_SLOTS; slot++) {
        metrics[slot] =
            slot < described.count && records[slot].is_written ? &records[slot].metric : NULL;
        if (hd_segment_is_of_format_1(image->header) &&
            hd_segment_image_table(image, HD_KIND_VALUES(slot), HD_OWNER_PROCESS,
                                   sizeof(hd_exact_record))
                .count)
            metrics[slot] = hd_quantity_of_format_1(slot);
    }
}

const heddle_mpi_identity *hd_segment_image_mpi(hd_segment_image *image)
{
    hd_records identity = hd_segment_image_table(image, HD_KIND_MPI_IDENTITY, HD_OWNER_PROCESS,
                                                 sizeof(heddle_mpi_identity));
    return identity.count ? identity.records : NULL;
}

const char *hd_segment_image_text(hd_segment_image *image, hd_text_id id)
{
    hd_records texts = hd_segment_image_table(image, HD_KIND_TEXT, HD_OWNER_PROCESS, 1);
    return id < texts.count ? (const char *)texts.records + id : "";
}

static uint32_t kind_of(const table *found)
{
    return ((const hd_block_header *)g_ptr_array_index(found->blocks, 0))->kind;
}

static bool is_among(const table *candidate, const uint32_t *kinds)
{
    while (*kinds && *kinds != kind_of(candidate))
        kinds++;
    return *kinds != 0;
}

bool hd_segment_image_has_any(const hd_segment_image *image, const uint32_t *kinds)
{
    for (guint i = 0; i < image->tables->len; i++) {
        if (is_among(&g_array_index(image->tables, table, i), kinds))
            return true;
    }
    return false;
}

void hd_segment_image_excerpt(const hd_segment_image *image, const uint32_t *kinds,
                              GByteArray *bytes)
{
    guint start = bytes->len;
    g_byte_array_append(bytes, (const guint8 *)image->header, sizeof *image->header);
    for (guint i = 0; i < image->tables->len; i++) {
        const table *candidate = &g_array_index(image->tables, table, i);
        for (guint j = 0; j < candidate->blocks->len && is_among(candidate, kinds); j++) {
            const hd_block_header *block = g_ptr_array_index(candidate->blocks, j);
            g_byte_array_append(bytes, (const guint8 *)block, (guint)block->size);
        }
    }
    ((hd_segment_header *)(bytes->data + start))->used = bytes->len - start;
}
