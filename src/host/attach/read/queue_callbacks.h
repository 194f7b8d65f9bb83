/* What a message-queue library may ask about a process: its symbols, types and memory. */
#pragma once

#include "host/attach/read/queue_interface.h"
#include "host/attach/read/variables.h"
#include "host/symbols/symbols.h"

/* Shared by all processes. */
typedef struct {
    hd_symbols *symbols;
    hd_variables *variables;
    GHashTable *types; /* for each Dwarf, a table of its types by name */
} hd_queue_lookups;

void hd_queue_lookups_init(hd_queue_lookups *lookups);
void hd_queue_lookups_clear(hd_queue_lookups *lookups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_queue_lookups, hd_queue_lookups_clear)

/* Serves as the image too, because each process has its libraries at other addresses. */
typedef struct {
    hd_queue_lookups *lookups;
    hd_target *target;
    int32_t rank;
    void *image_info, *process_info;
    bool lacks_type;
} hd_queue_process;

extern const hd_mqs_basic_callbacks hd_queue_basic_callbacks;
extern const hd_mqs_image_callbacks hd_queue_image_callbacks;
extern const hd_mqs_process_callbacks hd_queue_process_callbacks;
