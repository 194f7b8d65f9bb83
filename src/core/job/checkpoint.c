#include "core/job/checkpoint.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "core/job/memory_limit.h"
#include "core/job/run_folder.h"
#include "core/os/file.h"
#include "core/os/memory.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define PIECE_BYTES (256 << 10)

static int open_slot_in(int folder, const hd_segment_header *segment, hd_checkpoint_slot slot,
                        char *path)
{
    hd_string_builder builder = hd_string_builder_start(path, PATH_MAX);
    hd_append_format(&builder, HD_PREFIX_CHECKPOINTS "%s", hd_file_name(segment->host));
    int made = hd_folder_make_in(folder, path);
    if (made < 0 && made != -EEXIST)
        return made;
    hd_append_format(&builder, "/%d-%" PRIx64 ".%s", segment->pid, segment->start_monotonic_ns,
                     (char[]){(char)slot, '\0'});
    return hd_file_open_in(folder, path, HD_FILE_REWRITE);
}

static int open_slot(const char *parts, const hd_segment_header *segment, hd_checkpoint_slot slot,
                     char *path)
{
    int folder = hd_folder_open_own(parts);
    if (folder < 0)
        return folder;
    int file = open_slot_in(folder, segment, slot, path);
    hd_file_close(folder);
    return file;
}

static uint64_t header_checksum(const hd_segment_header *header)
{
    size_t from = offsetof(hd_segment_header, run_id);
    return hd_hash_bytes(header->used, (const char *)header + from,
                         offsetof(hd_segment_header, header_checksum) - from);
}

/* Each piece is copied first, so that the checksum covers exactly what is written. The word at
 * `flag_offset`, unless that is 0, is set in the copy. */
static int write_pieces(int file, const hd_segment_header *segment, uint64_t flag_offset,
                        char *piece)
{
    uint64_t used = segment->used, checksum = 0;
    for (uint64_t offset = 0; offset < used; offset += PIECE_BYTES) {
        size_t size = HD_MIN(used - offset, PIECE_BYTES);
        memcpy(piece, (const char *)segment + offset, size);
        if (offset == 0) {
            hd_segment_header *header = (hd_segment_header *)piece;
            header->used = used;
            header->header_checksum = header_checksum(header);
        }
        if (flag_offset && flag_offset - offset < size)
            *(uint64_t *)(piece + (flag_offset - offset)) = 1;
        checksum = hd_hash_bytes(checksum, piece, size);
        int result = hd_file_write_at(file, piece, size, offset);
        if (result < 0)
            return result;
    }
    return hd_file_write_at(file, &checksum, sizeof checksum,
                            offsetof(hd_segment_header, checksum));
}

int hd_checkpoint_write_to(const char *folder, const hd_segment_header *segment,
                           hd_checkpoint_slot slot)
{
    /* The caller's stack may be small. */
    char *scratch = hd_os_map(PIECE_BYTES);
    if (!scratch)
        return -ENOMEM;
    int file = open_slot(folder, segment, slot, scratch), result = file;
    if (file >= 0) {
        /* Only now, and only on this host, can it be known whether the kernel has killed. */
        uint64_t flag_offset = slot == HD_SLOT_SALVAGED ? hd_offset_of_new_kills(segment) : 0;
        result = write_pieces(file, segment, flag_offset, scratch);
        int closed = hd_file_close(file); /* NFS reports a full disk here */
        result = result < 0 ? result : closed;
    }
    hd_os_unmap(scratch, PIECE_BYTES);
    return result;
}

#define IS_TERMINATED(text) (memchr(text, '\0', sizeof(text)) != NULL)

bool hd_segment_header_is_valid(const hd_segment_header *header)
{
    return memcmp(header->magic, HD_SEGMENT_MAGIC, sizeof header->magic) == 0 &&
           header->version > 0 && header->version <= HD_SEGMENT_VERSION &&
           header->header_size == sizeof *header && header->used >= sizeof *header &&
           IS_TERMINATED(header->host) && IS_TERMINATED(header->program) &&
           IS_TERMINATED(header->parts);
}

bool hd_checkpoint_header_is_whole(const hd_segment_header *header)
{
    return hd_segment_header_is_valid(header) &&
           (!header->header_checksum || header->header_checksum == header_checksum(header));
}

bool hd_checkpoint_is_whole(const void *bytes, size_t size)
{
    const hd_segment_header *header = bytes;
    if (size < sizeof *header || !hd_segment_header_is_valid(header) || header->used != size)
        return false;
    const uint64_t zero = 0;
    size_t before = offsetof(hd_segment_header, checksum), after = before + sizeof zero;
    uint64_t checksum = hd_hash_bytes(hd_hash_bytes(0, bytes, before), &zero, sizeof zero);
    return hd_hash_bytes(checksum, (const char *)bytes + after, size - after) == header->checksum;
}
