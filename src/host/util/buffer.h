/* Values laid end to end in bytes, for another thread or process of the same heddle. They are
 * taken in the order in which they were put, and are trusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void hd_buffer_put(GByteArray *bytes, const void *value, size_t size);
void hd_buffer_put_number(GByteArray *bytes, uint64_t number);
void hd_buffer_put_text(GByteArray *bytes, const char *text);
/* A counted run of bytes, such as the elements of an array. */
void hd_buffer_put_block(GByteArray *bytes, const void *block, size_t size);

#define HD_BUFFER_PUT(bytes, value) hd_buffer_put(bytes, &(value), sizeof(value))

/* What is left to take. All that is taken points into the bytes, aligned to 8. */
typedef struct {
    const uint8_t *next, *end;
} hd_buffer;

hd_buffer hd_buffer_open(const GByteArray *bytes);
const void *hd_buffer_take(hd_buffer *buffer, size_t size);
uint64_t hd_buffer_take_number(hd_buffer *buffer);
const char *hd_buffer_take_text(hd_buffer *buffer);
hd_buffer hd_buffer_take_block(hd_buffer *buffer);

#define HD_BUFFER_TAKE(buffer, type) ((const type *)hd_buffer_take(buffer, sizeof(type)))

static inline size_t hd_buffer_size(const hd_buffer *buffer)
{
    return (size_t)(buffer->end - buffer->next);
}
