/* Names for addresses in executables and libraries. One thread at a time for each hd_symbols. */
#pragma once

#include "host/symbols/location.h"

#include <glib.h>

typedef struct hd_symbols hd_symbols;
typedef struct hd_symbol_file hd_symbol_file;

hd_symbols *hd_symbols_new(void);
void hd_symbols_free(hd_symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_symbols, hd_symbols_free)

/* A file that is gone or has changed is then read from the copy that the job left, if any. */
void hd_symbols_use_copies(hd_symbols *symbols, const char *run_folder);

/* Reads a file's tables now, for the next hd_symbols that is made. Only while no other thread makes
 * one. */
void hd_symbols_read_ahead(const char *path, const uint8_t *build_id, size_t build_id_size);

/* Has any file failed to open for a cause that may pass, so that names may be missing? */
bool hd_symbols_met_passing_failure(const hd_symbols *symbols);

/* Never fails, and returns the same object for the same arguments. A file that is gone, or whose
 * build id is not the given one, names its addresses module+offset, unless its debug file is found.
 * `path` may be "[vdso]". With no build id, whatever is at `path` is trusted. */
hd_symbol_file *hd_symbols_file(hd_symbols *symbols, const char *path, const uint8_t *build_id,
                                size_t build_id_size);

/* The same for a file that is read at `readable_path`, such as one below /proc/PID. */
hd_symbol_file *hd_symbols_file_at(hd_symbols *symbols, const char *path, const char *readable_path,
                                   const uint8_t *build_id, size_t build_id_size);

/* Why the file could give no names, with the cure; NULL if it could be read. */
const char *hd_symbol_file_problem(const hd_symbol_file *file);

/* How many of the files that were asked for have such a problem. */
unsigned hd_symbols_count_problems(const hd_symbols *symbols);

/* Sets `locations` (of hd_location) to the function that holds `address`, as the file numbers
 * addresses, followed by the calls inlined there, outermost first. The last has the line of the
 * address, and each other the line of its call. Texts live as long as the hd_symbols. */
void hd_symbol_file_locate(hd_symbol_file *file, uint64_t address, GArray *locations);

/* The function that holds `address`, by its symbol or its unwind data. False if neither gives its
 * bounds, or the file is gone or is not ELF. */
bool hd_symbol_file_code(hd_symbol_file *file, uint64_t address, hd_machine_code *code);

/* The compiler of the code at `address`, with any flags that it recorded; NULL if unknown. */
const char *hd_symbol_file_producer(hd_symbol_file *file, uint64_t address);

/* The file's debug data, for looking up types; NULL if it has none. It belongs to the file. */
struct Dwarf *hd_symbol_file_dwarf(hd_symbol_file *file);
