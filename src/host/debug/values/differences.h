/* How one rank's value differs from another's, in a line. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define HD_DIFFERENCES_SHOWN 3

typedef struct {
    uint64_t count;
    char *first[HD_DIFFERENCES_SHOWN];
    bool other_shape; /* so the search ended where the elements no longer pair up */
} hd_differences;

void hd_differences_clear(hd_differences *differences);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_differences, hd_differences_clear)

/* Counts one, and keeps it if it is among the first. `place` may be empty. */
void hd_differences_add(hd_differences *differences, const char *place, const char *own,
                        const char *other);

/* "differs from rank 0 in 2 places: [7] is -1, not 7; [9] is 0, not 9" */
char *hd_differences_describe(const hd_differences *differences, int32_t other_rank);
