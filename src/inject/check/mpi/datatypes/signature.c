/* The hash of a mixed sequence is a polynomial in its types, so joining needs only the two hashes.
 * That of a sequence of one type stays 0 until it is joined to another, as most never are. */
#include "inject/check/mpi/datatypes/signature.h"

#include "core/base/hash.h"

#include <inttypes.h>
#include <stdio.h>

#define BASE 0x9e3779b97f4a7c15ULL

static uint64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return result;
}

/* 1 + ratio + ratio^2 + ..., with so many terms. */
static uint64_t series(uint64_t ratio, uint64_t terms)
{
    uint64_t sum = 0, block = 1;
    for (; terms; terms >>= 1, block *= 1 + ratio, ratio *= ratio)
        sum = terms & 1 ? sum * ratio + block : sum;
    return sum;
}

static uint64_t hash_of(hd_signature signature)
{
    return signature.basic == HD_BASIC_MIXED
               ? signature.hash
               : hd_hash_pair(signature.basic, 1) * series(BASE, (uint64_t)signature.elements);
}

/* Sizes from wrong arguments may overflow. */
static int64_t times(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static int64_t plus(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

hd_signature hd_signature_of(hd_basic basic, int64_t bytes)
{
    if (bytes <= 0)
        return (hd_signature){0};
    return (hd_signature){0, 1, bytes, basic, hd_basic_group_of(basic) <= HD_GROUP_PACKED};
}

hd_signature hd_signature_join(hd_signature first, hd_signature second)
{
    if (!first.elements || !second.elements)
        return first.elements ? first : second;
    hd_signature both = {0, plus(first.elements, second.elements), plus(first.bytes, second.bytes),
                         first.basic == second.basic ? first.basic : HD_BASIC_MIXED,
                         first.untyped || second.untyped};
    if (both.basic == HD_BASIC_MIXED)
        both.hash = hash_of(first) * power(BASE, (uint64_t)second.elements) + hash_of(second);
    return both;
}

hd_signature hd_signature_repeat(hd_signature part, int64_t count)
{
    if (count <= 0)
        return (hd_signature){0};
    if (part.basic == HD_BASIC_MIXED)
        part.hash *= series(power(BASE, (uint64_t)part.elements), (uint64_t)count);
    part.elements = times(part.elements, count);
    part.bytes = times(part.bytes, count);
    return part;
}

bool hd_signatures_match(hd_signature a, hd_signature b)
{
    return a.bytes == b.bytes &&
           (a.untyped || b.untyped || (a.basic == b.basic && a.hash == b.hash));
}

hd_signature_words hd_signature_in_words(hd_signature signature)
{
    hd_signature_words words = {"nothing"};
    if (signature.basic > HD_BASIC_MIXED)
        snprintf(words.text, sizeof words.text, "%" PRId64 " %s", signature.elements,
                 hd_basic_name(signature.basic));
    else if (signature.bytes)
        snprintf(words.text, sizeof words.text, "%" PRId64 " bytes of %s", signature.bytes,
                 hd_basic_name(signature.basic));
    return words;
}
