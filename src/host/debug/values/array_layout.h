/* Where the elements of an array lie in a rank's memory. gdb is asked only for types and addresses,
 * so the array may have any size. */
#pragma once

#include "host/debug/session.h"
#include "host/debug/values/numbers.h"

#define HD_MOST_DIMENSIONS 15

typedef struct {
    int64_t lower;
    uint64_t extent;
    int64_t stride; /* in bytes */
} hd_dimension;

typedef struct {
    hd_gdb *gdb;
    char *problem; /* if it is set, nothing below is valid */
    char *type_name;
    hd_number_type type;
    bool is_fortran;
    guint dimension_count;
    hd_dimension dimensions[HD_MOST_DIMENSIONS]; /* the one that varies fastest comes first */
    uint64_t address;                            /* of the first element */
    uint64_t count;
} hd_array_layout;

/* An hd_array_layout for each of `gdbs`, or NULL if the user gave up. `expression` must only read.
 */
GArray *hd_array_layouts_find(hd_session *session, const GPtrArray *gdbs, const char *expression);

bool hd_array_layouts_match(const hd_array_layout *one, const hd_array_layout *other);

/* Elements are numbered from 0, in the order in which the language stores them. */
uint64_t hd_array_address(const hd_array_layout *array, uint64_t element);

/* "[2][7]" or "(8,3)" */
char *hd_array_subscripts(const hd_array_layout *array, uint64_t element);

/* "double [3][100]" or "real(kind=8) (0:99,3)" */
char *hd_array_describe(const hd_array_layout *array);
