#include "core/os/processor_mask.h"

#include "core/base/string_builder.h"

#include <string.h>

void hd_mask_add(hd_processor_mask *mask, uint64_t processor)
{
    if (processor < HD_PROCESSORS_MAX)
        mask->words[processor / 64] |= UINT64_C(1) << processor % 64;
}

void hd_mask_add_all(hd_processor_mask *mask, const hd_processor_mask *more)
{
    for (int i = 0; i < HD_MASK_WORDS; i++)
        mask->words[i] |= more->words[i];
}

void hd_mask_remove_all(hd_processor_mask *mask, const hd_processor_mask *unwanted)
{
    for (int i = 0; i < HD_MASK_WORDS; i++)
        mask->words[i] &= ~unwanted->words[i];
}

bool hd_mask_has(const hd_processor_mask *mask, uint32_t processor)
{
    return processor < HD_PROCESSORS_MAX && (mask->words[processor / 64] >> processor % 64 & 1);
}

bool hd_mask_covers(const hd_processor_mask *mask, const hd_processor_mask *part)
{
    for (int i = 0; i < HD_MASK_WORDS; i++) {
        if (part->words[i] & ~mask->words[i])
            return false;
    }
    return true;
}

bool hd_masks_meet(const hd_processor_mask *mask, const hd_processor_mask *other)
{
    for (int i = 0; i < HD_MASK_WORDS; i++) {
        if (mask->words[i] & other->words[i])
            return true;
    }
    return false;
}

bool hd_masks_are_equal(const hd_processor_mask *mask, const hd_processor_mask *other)
{
    return memcmp(mask, other, sizeof *mask) == 0;
}

/* The compiler's own count would call its library. */
uint32_t hd_mask_count(const hd_processor_mask *mask)
{
    uint32_t count = 0;
    HD_EACH_PROCESSOR(processor, mask)
        count++;
    return count;
}

uint32_t hd_mask_next(const hd_processor_mask *mask, uint32_t least)
{
    for (; least < HD_PROCESSORS_MAX; least = (least | 63) + 1) {
        uint64_t rest = mask->words[least / 64] >> least % 64;
        if (rest)
            return least + (uint32_t)__builtin_ctzll(rest);
    }
    return HD_PROCESSORS_MAX;
}

static bool read_processor(const char **text, uint64_t *processor)
{
    const char *start = *text;
    *processor = hd_read_number(text, 10);
    return *text != start;
}

bool hd_mask_parse(const char *text, hd_processor_mask *mask)
{
    hd_processor_mask found = {0};
    do {
        uint64_t first, last;
        if (!read_processor(&text, &first))
            return false;
        last = first;
        if (*text == '-') {
            text++;
            if (!read_processor(&text, &last) || last < first)
                return false;
        }
        for (; first <= last && first < HD_PROCESSORS_MAX; first++)
            hd_mask_add(&found, first);
    } while (*text++ == ',');
    if (text[-1] && text[-1] != '\n')
        return false;
    hd_mask_add_all(mask, &found);
    return true;
}
