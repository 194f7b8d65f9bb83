/* A set of processors, by the kernel's numbers. A processor is one hardware thread of a core.
 * Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HD_PROCESSORS_MAX 2048
#define HD_MASK_WORDS (HD_PROCESSORS_MAX / 64)

typedef struct {
    uint64_t words[HD_MASK_WORDS];
} hd_processor_mask;

/* Passes over a number that is too large. */
void hd_mask_add(hd_processor_mask *mask, uint64_t processor);
void hd_mask_add_all(hd_processor_mask *mask, const hd_processor_mask *more);
void hd_mask_remove_all(hd_processor_mask *mask, const hd_processor_mask *unwanted);

bool hd_mask_has(const hd_processor_mask *mask, uint32_t processor);
bool hd_mask_covers(const hd_processor_mask *mask, const hd_processor_mask *part);
bool hd_masks_meet(const hd_processor_mask *mask, const hd_processor_mask *other);
bool hd_masks_are_equal(const hd_processor_mask *mask, const hd_processor_mask *other);
uint32_t hd_mask_count(const hd_processor_mask *mask);

/* The least processor from `least` on, or HD_PROCESSORS_MAX. */
uint32_t hd_mask_next(const hd_processor_mask *mask, uint32_t least);

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them.
#define HD_EACH_PROCESSOR(processor, mask)                                          \
    for (uint32_t processor = hd_mask_next(mask, 0); processor < HD_PROCESSORS_MAX; \
         processor = hd_mask_next(mask, processor + 1))
// NOLINTEND(bugprone-macro-parentheses)

/* Adds those of a list such as "0-3,8". False if the text is no such list, or an empty one. */
bool hd_mask_parse(const char *text, hd_processor_mask *mask);
