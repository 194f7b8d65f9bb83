#include "core/os/peek.h"

#include "core/base/attributes.h"

#include <string.h>

bool hd_peek_text(char *copy, size_t capacity, uintptr_t text)
{
    for (size_t done = 0, size; done < capacity; done += size) {
        size = HD_MIN(HD_MIN(capacity - done, 256), HD_PEEK_PAGE - (text + done) % HD_PEEK_PAGE);
        if (!hd_peek_copy(copy + done, text + done, size))
            return false;
        if (memchr(copy + done, 0, size))
            return true;
    }
    return false;
}
