#include "host/symbols/largest_array.h"

/* Only lines are read from a dSYM. */
hd_local_array hd_largest_array(G_GNUC_UNUSED hd_symbol_file *file, G_GNUC_UNUSED uint64_t address,
                                G_GNUC_UNUSED uint64_t frame_bytes)
{
    return (hd_local_array){0};
}
