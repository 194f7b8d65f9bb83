/* Looks at memory of this process that may not be there. Signal-safe; opens no descriptor.
 * Each function costs a system call or two. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Readability is the same throughout an aligned block of this size. */
#define HD_PEEK_PAGE ((uintptr_t)4096)

typedef struct {
    uintptr_t start, end;
} hd_address_range;

static inline bool hd_address_range_holds(hd_address_range range, uintptr_t address, size_t size)
{
    return address >= range.start && address < range.end && size <= range.end - address;
}

bool hd_peek_readable(uintptr_t address);

/* Is this aligned word readable, with this value? Safe even while it is being unmapped. */
bool hd_peek_equals(uintptr_t address, uint32_t value);

/* False unless all of it could be read. */
bool hd_peek_copy(void *copy, uintptr_t address, size_t size);

/* False unless the text could be read, and fits with its zero. */
bool hd_peek_text(char *copy, size_t capacity, uintptr_t text);

/* Is hd_peek_copy safe even while another thread unmaps the memory? Under a system call filter it
 * is not: it then checks first and reads afterwards. */
bool hd_peek_copy_is_atomic(void);

/* While nothing else runs in the process, checking first and reading afterwards is safe, and it is
 * several times quicker. */
void hd_peek_set_alone(bool is_alone);
