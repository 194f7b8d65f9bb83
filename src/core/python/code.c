#include "core/python/code.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"

#include <string.h>

#define CHUNK_BYTES 256
#define LONGEST_TABLE (64 << 20)

static uint64_t word_at(const uint8_t *copy, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, copy + offset, sizeof word);
    return word;
}

bool hd_python_read_code(hd_python_reader *reader, uint64_t address, hd_python_code *code)
{
    const hd_python_layout *at = &reader->python->at;
    uint8_t head[HD_PYTHON_HEAD_BYTES];
    uint32_t end = at->code_lines + 8;
    if (!reader->read(reader, address, head, end) ||
        word_at(head, at->object_type) != reader->python->code_type)
        return false;
    code->address = address;
    code->file = word_at(head, at->code_file);
    code->name = word_at(head, at->code_name);
    code->lines = word_at(head, at->code_lines);
    code->size = at->code_bytecode ? 2 * word_at(head, at->object_size) : 0;
    memcpy(&code->first_line, head + at->code_first_line, sizeof code->first_line);
    /* These fields never change, and from 3.12 one of them is a serial number. */
    code->key = hd_hash_bytes(address, head + at->code_first_line, end - at->code_first_line);
    return true;
}

static size_t encode(uint32_t point, char *bytes)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    if (point >= 0xdc80 && point <= 0xdcff) /* a byte of a file name that was no UTF-8 */
        more = 0;
    bytes[0] = (char)(leads[more] | point >> 6 * more);
    for (int i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (point >> 6 * (more - i) & 0x3f));
    return (size_t)more + 1;
}

static bool read_wide(hd_python_reader *reader, uint64_t data, uint64_t length, uint32_t width,
                      char *text, size_t capacity)
{
    uint8_t chunk[CHUNK_BYTES];
    size_t used = 0;
    for (uint64_t at = 0; at < length * width && used + 4 < capacity; at += width) {
        if (at % CHUNK_BYTES == 0 &&
            !reader->read(reader, data + at, chunk, HD_MIN(length * width - at, CHUNK_BYTES)))
            return false;
        uint32_t point = 0;
        for (uint32_t i = 0; i < width; i++)
            point |= (uint32_t)chunk[at % CHUNK_BYTES + i] << 8 * i;
        used += encode(point, text + used);
    }
    text[used] = '\0';
    return true;
}

static bool read_characters(hd_python_reader *reader, uint64_t object, char *text, size_t capacity)
{
    const hd_python_layout *at = &reader->python->at;
    uint8_t head[HD_PYTHON_HEAD_BYTES];
    if (!reader->read(reader, object, head, at->text_ascii) ||
        word_at(head, at->object_type) != reader->python->text_type)
        return false;
    /* After the bits that say whether it is interned come its width, and two flags. */
    uint64_t state = word_at(head, at->text_state) >> (at->code_copies ? 8 : 2);
    uint32_t width = state & 7;
    bool is_compact = state & 8, is_ascii = state & 16;
    uint64_t length = HD_MIN(word_at(head, at->text_length), capacity - 1);
    if (!is_compact || (width != 1 && width != 2 && width != 4))
        return false;
    if (!is_ascii)
        return read_wide(reader, object + at->text_ascii + (at->minor < 12 ? 24 : 16), length,
                         width, text, capacity);
    text[length] = '\0';
    return reader->read(reader, object + at->text_ascii, text, length);
}

bool hd_python_read_text(hd_python_reader *reader, uint64_t object, char *text, size_t capacity)
{
    bool is_read = read_characters(reader, object, text, capacity);
    if (!is_read)
        text[0] = '\0';
    return is_read;
}

/* A table of lines, read a piece at a time. */
typedef struct {
    hd_python_reader *reader;
    uint64_t next, left;
    uint32_t used, filled;
    bool has_failed;
    uint8_t chunk[CHUNK_BYTES];
} table;

static bool refill(table *lines)
{
    lines->used = 0;
    lines->filled = (uint32_t)HD_MIN(lines->left, CHUNK_BYTES);
    if (lines->filled &&
        !lines->reader->read(lines->reader, lines->next, lines->chunk, lines->filled)) {
        lines->has_failed = true;
        lines->left = lines->filled = 0;
    }
    lines->next += lines->filled;
    lines->left -= lines->filled;
    return lines->filled > 0;
}

/* -1 at the end. */
static inline int next_byte(table *lines)
{
    return lines->used < lines->filled || refill(lines) ? lines->chunk[lines->used++] : -1;
}

/* In 3.9 each pair of bytes says how far on a new line starts, and how many lines on that is. */
static int64_t lines_by_starts(table *lines, int64_t offset)
{
    int64_t line = 0;
    for (int step; (step = next_byte(lines)) >= 0 && (offset -= step) >= 0;)
        line += (int8_t)next_byte(lines);
    return line;
}

/* In 3.10 each pair gives the length of a range, and its line. Code that the compiler has added has
 * no line, and is left with the line before it. */
static int64_t lines_by_ranges(table *lines, int64_t offset)
{
    int64_t line = 0;
    for (int length; offset >= 0 && (length = next_byte(lines)) >= 0; offset -= length) {
        int8_t step = (int8_t)next_byte(lines);
        line += step == INT8_MIN ? 0 : step;
    }
    return line;
}

static int64_t signed_varint(table *lines)
{
    uint32_t value = 0;
    for (int shift = 0, byte = 64; byte & 64 && shift < 32 && (byte = next_byte(lines)) >= 0;
         shift += 6)
        value |= (uint32_t)(byte & 63) << shift;
    return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

/* From 3.11 only an entry's first byte has the top bit. It holds a form, and a length. */
static int64_t lines_by_locations(table *lines, int64_t offset)
{
    enum {
        SAME_LINE = 10,
        NO_COLUMNS = 13,
        NO_LINE = 15
    };
    int64_t line = 0;
    for (int byte; offset >= 0 && (byte = next_byte(lines)) >= 0;) {
        if (byte < 0x80)
            continue;
        int form = byte >> 3 & 0xf;
        if (form >= SAME_LINE && form < NO_LINE)
            line += form < NO_COLUMNS ? form - SAME_LINE : signed_varint(lines);
        offset -= 2 * ((byte & 7) + 1);
    }
    return line;
}

uint32_t hd_python_line(hd_python_reader *reader, const hd_python_code *code)
{
    const hd_python_layout *at = &reader->python->at;
    /* A bytes object has its size, its hash, and then its bytes. */
    table lines = {.reader = reader,
                   .next = code->lines + at->object_size + 16,
                   .left = hd_python_word(reader, code->lines, at->object_size)};
    if (lines.left > LONGEST_TABLE)
        return 0;
    int64_t line =
        code->first_line + (at->minor == 9    ? lines_by_starts(&lines, code->offset)
                            : at->minor == 10 ? lines_by_ranges(&lines, code->offset)
                                              : lines_by_locations(&lines, code->offset));
    /* A module begins with an instruction on line 0. */
    return lines.has_failed || line < 0 || line > INT32_MAX ? 0 : (uint32_t)HD_MAX(line, 1);
}
