/* The symbol prefetch reads several files' symbols and debug data at once, each on a thread, ahead
 * of their use. No answer of hd_symbol_file_locate changes: the addresses are only quicker to look
 * up. */
#pragma once

#include "host/symbols/symbols.h"

typedef struct hd_symbol_prefetch hd_symbol_prefetch;

hd_symbol_prefetch *hd_symbol_prefetch_new(void);

/* Only a file's first few hundred addresses are kept, since each is looked up again later. */
void hd_symbol_prefetch_add(hd_symbol_prefetch *prefetch, hd_symbol_file *file, uint64_t address);

/* Returns when all is read, and frees the prefetch. */
void hd_symbol_prefetch_finish(hd_symbol_prefetch *prefetch);
