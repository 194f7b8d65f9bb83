/* What symbols.c asks of the reader of each file format. */
#pragma once

#include "host/symbols/debuginfod.h"
#include "host/symbols/location.h"

#include <glib.h>

typedef struct {
    const char *path, *readable_path;
    const char *build_id; /* in hexadecimal; "" if it is not known */
    GStringChunk *texts;  /* for this file alone */
    hd_debuginfod *servers;
    const char *copy; /* where the job may have left one, or NULL */
} hd_file_request;

/* The start of each reader's own record. */
typedef struct hd_symbol_file {
    const struct hd_file_reader *reader;
    char *path, *problem;
    bool met_passing_failure;
    GStringChunk *texts;
    GHashTable *source_names; /* by the address of a relative path from the debug data */
} hd_symbol_file;

typedef struct hd_file_reader {
    /* Adds what it knows to `locations`, which holds one entry, with a NULL function. */
    void (*locate)(hd_symbol_file *file, uint64_t address, GArray *locations);
    /* For code without a name: where its function starts, or else `address`. */
    uint64_t (*function_start)(hd_symbol_file *file, uint64_t address);
    /* All but the start of the record, and not the record itself. */
    void (*clear)(hd_symbol_file *file);
    /* Optional. Finds the debug file, and returns about how many bytes `locate` has to read. Files
     * that are prepared may be used on different threads at once. */
    uint64_t (*prepare)(hd_symbol_file *file);
    /* Optional, and as in symbols.h. */
    bool (*code)(hd_symbol_file *file, uint64_t address, hd_machine_code *code);
    const char *(*producer)(hd_symbol_file *file, uint64_t address);
} hd_file_reader;

/* For whatever is not a Mach-O file, nor has a dSYM. The system's folder defines it. Never fails.
 */
hd_symbol_file *hd_system_file_open(const hd_file_request *request);

hd_symbol_file hd_symbol_file_start(const hd_file_reader *reader, const hd_file_request *request);

/* `cause` is a clause, such as "it is gone". */
void hd_symbol_file_give_up(hd_symbol_file *file, const char *cause);

/* Frees `text`, and returns a copy that lives as long as the hd_symbols. */
const char *hd_symbol_file_keep(hd_symbol_file *file, char *text);
