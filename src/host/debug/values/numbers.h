/* The kinds of number that an array can hold. All hosts of a job have heddle's byte order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    HD_NUMBER_SIGNED,
    HD_NUMBER_UNSIGNED,
    HD_NUMBER_FLOAT,
    HD_NUMBER_DOUBLE,
    HD_NUMBER_EXTENDED, /* x87's 80 bits, padded */
    HD_NUMBER_QUAD,
} hd_number_format;

typedef struct {
    hd_number_format format;
    bool is_complex;
    size_t size; /* of both parts, if it is complex */
} hd_number_type;

/* `name` is a type as gdb's `ptype` gives it. False if that is no number. */
bool hd_number_type_find(const char *name, size_t size, hd_number_type *type);

/* Zeroes the bytes that are no part of the values, so that equal numbers have equal bytes. */
void hd_numbers_clear_padding(const hd_number_type *type, unsigned char *bytes, size_t count);

/* What numbers are ordered by: the value, or the magnitude of a complex one, which is NaN if either
 * part is. */
long double hd_number_measure(const hd_number_type *type, const unsigned char *bytes);

/* With the fewest digits that tell the number from its neighbours. */
char *hd_number_spell(const hd_number_type *type, const unsigned char *bytes);
