#include "host/debug/values/array_reader.h"

#include "host/debug/questions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Each span of a part may cost a question. */
#define MOST_SPANS 64

/* Elements that are evenly spaced, and near enough to be read at once with their gaps. */
typedef struct {
    hd_array_reader *reader;
    uint64_t offset, count; /* within the part, in elements */
    int64_t stride;
    uint64_t address, length; /* of all the bytes that it covers */
} span;

void hd_array_reader_open(hd_array_reader *reader, const hd_array_layout *array)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", array->gdb->pid);
    *reader = (hd_array_reader){array, g_malloc(HD_PART_BYTES), g_strdup(array->problem),
                                array->gdb->host ? -1 : open(path, O_RDONLY | O_CLOEXEC)};
}

void hd_array_reader_close(hd_array_reader *reader)
{
    g_free(reader->bytes);
    g_free(reader->problem);
    if (reader->memory >= 0)
        close(reader->memory);
}

/* The longest span that starts at element `first`. */
static span span_at(const hd_array_layout *array, uint64_t first, uint64_t most)
{
    int64_t stride = (int64_t)array->type.size;
    uint64_t even = 1;
    for (guint i = 0; i < array->dimension_count; i++) {
        const hd_dimension *dimension = &array->dimensions[i];
        if (dimension->extent <= 1)
            continue;
        if (even > 1 && (uint64_t)dimension->stride != (uint64_t)stride * even)
            break;
        stride = even == 1 ? dimension->stride : stride;
        even *= dimension->extent;
    }
    uint64_t step = (uint64_t)ABS(stride);
    uint64_t left = even > 1 ? even - first % even : 1;
    uint64_t count = MIN(MIN(left, most), MAX(HD_PART_BYTES / MAX(step, 1), 1));
    return (span){.count = count,
                  .stride = stride,
                  .address = hd_array_address(array, stride < 0 ? first + count - 1 : first),
                  .length = (count - 1) * step + array->type.size};
}

uint64_t hd_array_part_length(const hd_array_layout *array, uint64_t first)
{
    uint64_t most = MIN(array->count - first, HD_PART_BYTES / array->type.size), length = 0;
    uint64_t bytes = 0;
    for (int spans = 0; spans < MOST_SPANS && length < most && bytes < HD_PART_BYTES; spans++) {
        span next = span_at(array, first + length, most - length);
        length += next.count;
        bytes += next.length;
    }
    return length;
}

static void pack(const span *self, const unsigned char *bytes)
{
    const hd_number_type *type = &self->reader->array->type;
    unsigned char *packed = self->reader->bytes + self->offset * type->size;
    if (self->stride == (int64_t)type->size) {
        memcpy(packed, bytes, self->length);
    } else {
        bytes += self->stride < 0 ? self->length - type->size : 0;
        for (uint64_t i = 0; i < self->count; i++)
            memcpy(packed + i * type->size, bytes + (int64_t)i * self->stride, type->size);
    }
    hd_numbers_clear_padding(type, packed, self->count);
}

static bool read_directly(const span *self)
{
    g_autofree unsigned char *bytes = g_malloc(self->length);
    if (pread(self->reader->memory, bytes, self->length, (off_t)self->address) !=
        (ssize_t)self->length)
        return false;
    pack(self, bytes);
    return true;
}

/* gdb gives only those blocks of a range that it can read. */
static void take_reply(const span *self, const hd_gdb_question *question)
{
    const json_t *block = json_array_get(json_object_get(question->result, "memory"), 0);
    const char *digits = hd_mi_text(block, "contents");
    uint64_t length =
        digits && hd_mi_number(block, "begin") == self->address ? strlen(digits) / 2 : 0;
    if (!digits || length != self->length) {
        if (!self->reader->problem)
            self->reader->problem = g_strdup_printf("Its memory cannot be read near 0x%" PRIx64
                                                    ".\nCheck the pointer and the length.",
                                                    self->address + length);
        return;
    }
    g_autofree unsigned char *bytes = g_malloc(length);
    for (uint64_t i = 0; i < length; i++)
        bytes[i] = (unsigned char)(g_ascii_xdigit_value(digits[2 * i]) * 16 +
                                   g_ascii_xdigit_value(digits[2 * i + 1]));
    pack(self, bytes);
}

bool hd_array_readers_read(hd_session *session, const GPtrArray *readers, uint64_t first,
                           uint64_t count)
{
    g_autoptr(GArray) questions = hd_gdb_questions_new();
    g_autoptr(GArray) asked = g_array_new(FALSE, FALSE, sizeof(span));
    for (guint i = 0; i < readers->len; i++) {
        hd_array_reader *reader = readers->pdata[i];
        uint64_t end = MIN(first + count, reader->array->count);
        for (uint64_t next = first; !reader->problem && next < end;) {
            span part = span_at(reader->array, next, end - next);
            part.reader = reader;
            part.offset = next - first;
            next += part.count;
            if (read_directly(&part))
                continue;
            hd_gdb_questions_add(questions, reader->array->gdb,
                                 "-data-read-memory-bytes 0x%" PRIx64 " %" PRIu64, part.address,
                                 part.length);
            g_array_append_val(asked, part);
        }
    }
    if (!hd_gdb_questions_ask(session, questions, G_MAXINT64))
        return false;
    for (guint i = 0; i < asked->len; i++)
        take_reply(&g_array_index(asked, span, i), HD_GDB_QUESTION_AT(questions, i));
    return true;
}
