/* The variables of a Fortran main program live for ever, but gfortran keeps them in its frame or in
 * registers. So what they hold seems lost at exit: one block from each place that allocates. */
#pragma once

#include "core/format/checks.h"
#include "host/merge/part.h"

/* `answers` is a direct hash table, which remembers the answer for each site. */
bool hd_leak_is_lasting_array(GHashTable *answers, hd_merge *merge, hd_segment_image *image,
                              const hd_fault_record *record);
