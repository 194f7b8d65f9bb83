#include "host/util/buffer.h"

#include <string.h>

#define ALIGNMENT 8

static size_t padding_after(size_t size)
{
    return -size % ALIGNMENT;
}

void hd_buffer_put(GByteArray *bytes, const void *value, size_t size)
{
    static const uint8_t zeroes[ALIGNMENT];
    g_byte_array_append(bytes, value, (guint)size);
    g_byte_array_append(bytes, zeroes, (guint)padding_after(size));
}

void hd_buffer_put_number(GByteArray *bytes, uint64_t number)
{
    HD_BUFFER_PUT(bytes, number);
}

void hd_buffer_put_text(GByteArray *bytes, const char *text)
{
    hd_buffer_put(bytes, text, strlen(text) + 1);
}

void hd_buffer_put_block(GByteArray *bytes, const void *block, size_t size)
{
    hd_buffer_put_number(bytes, size);
    hd_buffer_put(bytes, block, size);
}

hd_buffer hd_buffer_open(const GByteArray *bytes)
{
    return bytes->len ? (hd_buffer){bytes->data, bytes->data + bytes->len} : (hd_buffer){0};
}

const void *hd_buffer_take(hd_buffer *buffer, size_t size)
{
    g_assert(size <= hd_buffer_size(buffer));
    const void *value = buffer->next;
    buffer->next += MIN(size + padding_after(size), hd_buffer_size(buffer));
    return value;
}

uint64_t hd_buffer_take_number(hd_buffer *buffer)
{
    return *HD_BUFFER_TAKE(buffer, uint64_t);
}

const char *hd_buffer_take_text(hd_buffer *buffer)
{
    return hd_buffer_take(buffer, strlen((const char *)buffer->next) + 1);
}

hd_buffer hd_buffer_take_block(hd_buffer *buffer)
{
    size_t size = hd_buffer_take_number(buffer);
    const uint8_t *block = hd_buffer_take(buffer, size);
    return (hd_buffer){block, block + size};
}
