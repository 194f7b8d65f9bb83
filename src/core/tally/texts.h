/* The segment's texts, each stored once. Signal-safe and lock-free. */
#pragma once

#include "core/format/profile.h"
#include "core/tally/table.h"

#include <stdbool.h>

#define HD_TEXT_LENGTH_MAX 4095 /* longer texts are cut */
#define HD_TEXTS_MAX 49152
#define HD_TEXT_BYTES_MAX (1 << HD_FRAME_NAME_BITS)
#define HD_LABELS_MAX 16384
#define HD_LABEL_BYTES_MAX (4 << 20)

typedef struct {
    hd_table bytes;
    _Atomic uint32_t count, label_count, label_bytes;
    _Atomic hd_text_id places[HD_TEXTS_MAX / 3 * 4];
} hd_texts;

/* `texts` must be all zeroes. */
bool hd_texts_init(hd_texts *texts, hd_segment *segment);

/* 0, the empty text, when there is no room. */
hd_text_id hd_texts_add(hd_texts *texts, const char *text);

/* For names that a program can make up without end, such as "step 17". They get only a part of the
 * room, so that modules, markers and notices keep theirs. */
hd_text_id hd_texts_add_label(hd_texts *texts, const char *text);
