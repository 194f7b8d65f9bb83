/* A job's processes mostly run the same code, so the first one says which debug data to read. */
#pragma once

#include "host/segment/naming.h"

/* Reads, on several threads, what naming the profile of `image` will need. For the leader, after
 * hd_naming_use. */
void hd_prefetch_symbols(hd_naming *naming, hd_segment_image *image);
