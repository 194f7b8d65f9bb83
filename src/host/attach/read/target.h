/* The memory and the modules of another process, alive or in a core file. Nothing here stops it. */
#pragma once

#include "host/symbols/elf/elf_file.h"
#include "host/symbols/ranges.h"

#include <sys/types.h>

typedef struct {
    uint64_t start, end, offset;
    char *path; /* "" for plain memory */
    bool may_be_code;
} hd_mapping;

typedef struct {
    uint64_t start, end;
    const char *path;
    guint first_mapping, mapping_count;

    /* Set by hd_target_identify. */
    bool identified;
    uint64_t bias;
    GByteArray *build_id;
    char *readable_path; /* NULL until needed */
} hd_target_module;

typedef struct {
    pid_t pid;           /* a thread that lives; 0 for a core file */
    int memory;          /* a descriptor */
    hd_ranges *segments; /* of a core file, with their offsets in it; else NULL */
    GArray *mappings;    /* hd_mapping, ascending */
    GArray *modules;     /* hd_target_module, ascending */
    GPtrArray *copies;   /* of modules that were read from memory */
} hd_target;

/* The error is that of hd_explain_unreadable. */
hd_target *hd_target_open(pid_t pid, GError **error);

/* For a core file: takes over the descriptor. Add the mappings, then find the modules. */
hd_target *hd_target_new(int memory);
void hd_target_add_mapping(hd_target *target, hd_mapping mapping, const char *path);
void hd_target_find_modules(hd_target *target);

void hd_target_free(hd_target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_target, hd_target_free)

/* Returns how many bytes could be read. */
size_t hd_target_read_some(const hd_target *target, uint64_t address, void *buffer, size_t size);
bool hd_target_read(const hd_target *target, uint64_t address, void *buffer, size_t size);

/* NULL if there is no string of a sane length there. */
char *hd_target_read_string(const hd_target *target, uint64_t address);

const hd_mapping *hd_target_mapping_at(const hd_target *target, uint64_t address);
hd_target_module *hd_target_module_at(const hd_target *target, uint64_t address);
