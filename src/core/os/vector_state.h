/* What a signal's context shows of the vector registers, in one form for all processors. */
#pragma once

#include <stdint.h>

/* Each mask has a bit for each of the first 16 vector registers, and tells of its low 128 bits. The
 * masks are empty unless the status register shows that the thread has met a denormal number. */
typedef struct {
    uint16_t denormal_first[2], denormal_any[2]; /* read as floats, and as doubles */
    uint16_t widest_bits;                        /* of this processor's vectors */
} hd_vector_state;
