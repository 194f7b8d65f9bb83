#include "host/store/packing.h"

#include <zstd.h>

#define UNPACKED_BYTES_MAX (1U << 30)
#define MORE 0x80
#define NUMBER_BYTES_MAX 10
/* Most of the bytes are the noise of measured times, so more effort gains next to nothing. */
#define LEVEL 1

void hd_pack_numbers(GByteArray *numbers, const uint64_t *values, size_t count)
{
    guint start = numbers->len;
    uint8_t *next = g_byte_array_set_size(numbers, start + count * NUMBER_BYTES_MAX)->data + start;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = values[i];
        for (; number >= MORE; number >>= 7)
            *next++ = (uint8_t)(number | MORE);
        *next++ = (uint8_t)number;
    }
    g_byte_array_set_size(numbers, (guint)(next - numbers->data));
}

void hd_pack_number(GByteArray *numbers, uint64_t number)
{
    hd_pack_numbers(numbers, &number, 1);
}

GByteArray *hd_pack_finish(const GByteArray *numbers)
{
    GByteArray *blob = g_byte_array_set_size(g_byte_array_new(), ZSTD_compressBound(numbers->len));
    size_t size = ZSTD_compress(blob->data, blob->len, numbers->data, numbers->len, LEVEL);
    if (ZSTD_isError(size))
        g_error("zstd: %s", ZSTD_getErrorName(size));
    return g_byte_array_set_size(blob, size);
}

hd_unpacker hd_unpack_start(const void *blob, size_t size)
{
    unsigned long long unpacked = ZSTD_getFrameContentSize(blob, size);
    if (unpacked > UNPACKED_BYTES_MAX)
        return (hd_unpacker){.failed = true};
    hd_unpacker unpacker = {.bytes = g_malloc(unpacked), .size = unpacked};
    unpacker.failed = ZSTD_decompress(unpacker.bytes, unpacked, blob, size) != unpacked;
    return unpacker;
}

void hd_unpacker_clear(hd_unpacker *unpacker)
{
    g_clear_pointer(&unpacker->bytes, g_free);
}

uint64_t hd_unpack_number(hd_unpacker *unpacker)
{
    /* Most numbers take one byte. */
    if (!unpacker->failed && unpacker->position < unpacker->size &&
        unpacker->bytes[unpacker->position] < MORE)
        return unpacker->bytes[unpacker->position++];
    uint64_t number = 0;
    for (int shift = 0; !unpacker->failed && shift < 64 && unpacker->position < unpacker->size;
         shift += 7) {
        uint8_t byte = unpacker->bytes[unpacker->position++];
        number |= (uint64_t)(byte & ~MORE) << shift;
        if (!(byte & MORE))
            return number;
    }
    unpacker->failed = true;
    return 0;
}

uint64_t hd_unpack_below(hd_unpacker *unpacker, uint64_t limit)
{
    uint64_t number = hd_unpack_number(unpacker);
    unpacker->failed |= number >= limit;
    return unpacker->failed ? 0 : number;
}

uint32_t hd_unpack_count(hd_unpacker *unpacker, size_t numbers_each)
{
    return (uint32_t)hd_unpack_below(unpacker,
                                     (unpacker->size - unpacker->position) / numbers_each + 1);
}
