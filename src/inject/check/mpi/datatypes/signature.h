/* A type signature: the sequence of basic types in a message, as a value of fixed size that means
 * the same in every process. */
#pragma once

#include "inject/check/mpi/datatypes/basics.h"

typedef struct {
    uint64_t hash;
    int64_t elements, bytes;
    uint8_t basic; /* the hd_basic of all elements, or HD_BASIC_MIXED */
    bool untyped;  /* it has bytes, packed data or unknown types, so only its size can be judged */
} hd_signature;

/* The empty signature is all zeroes. */
hd_signature hd_signature_of(hd_basic basic, int64_t bytes);
hd_signature hd_signature_join(hd_signature first, hd_signature second);
/* Takes time in the logarithm of `count`. */
hd_signature hd_signature_repeat(hd_signature part, int64_t count);

bool hd_signatures_match(hd_signature a, hd_signature b);

/* "3 MPI_INT", or "28 bytes of mixed types" */
typedef struct {
    char text[80];
} hd_signature_words;
hd_signature_words hd_signature_in_words(hd_signature signature);
