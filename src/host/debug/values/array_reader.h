/* Reads an array from a stopped rank, a part at a time. A rank on this host is read directly, which
 * is far quicker; any other through its gdb. */
#pragma once

#include "host/debug/values/array_layout.h"

#define HD_PART_BYTES 262144

typedef struct {
    const hd_array_layout *array;
    unsigned char *bytes; /* the elements of the last part, packed; HD_PART_BYTES long */
    char *problem;        /* once it is set, nothing more is read */
    int memory;           /* a descriptor, or -1 */
} hd_array_reader;

void hd_array_reader_open(hd_array_reader *reader, const hd_array_layout *array);
void hd_array_reader_close(hd_array_reader *reader);

/* How many elements from `first` on make a part that is quick to read. */
uint64_t hd_array_part_length(const hd_array_layout *array, uint64_t first);

/* Has each of `readers` read those elements, or as many of them as its array has. False if the
 * user gave up. */
bool hd_array_readers_read(hd_session *session, const GPtrArray *readers, uint64_t first,
                           uint64_t count);
