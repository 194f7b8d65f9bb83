/* The time of work by address, which paths do not keep, and some processes' sampled registers. Each
 * frame here has its module's index in this list, plus one, for its module id. */
#pragma once

#include "core/format/register_samples.h"
#include "host/merge/part.h"

typedef struct {
    hd_frame frame;
    hd_frame call; /* that led there: the innermost outside the standard libraries; or 0 */
    uint64_t time_ns, user_ns;
} hd_address_time;

typedef struct {
    hd_register_sample_record record;
    uint32_t process, thread;
} hd_owned_registers;

typedef struct {
    hd_frame_key key; /* without an offset */
    /* Its time counts for the loops that call it, and its own are not sought. */
    bool is_standard;
} hd_hot_module;

typedef struct {
    GArray *modules;   /* hd_hot_module */
    GArray *times;     /* hd_address_time */
    GArray *registers; /* hd_owned_registers, with each thread's together */
    uint64_t work_ns;  /* of all code */

    GHashTable *module_numbers;
    hd_id_map *time_places;
    GStringChunk *texts;
} hd_addresses;

hd_addresses *hd_addresses_new(void);
void hd_addresses_free(hd_addresses *addresses);

void hd_addresses_add(hd_addresses *addresses, const hd_merge *merge,
                      const hd_merged_process *merged);
void hd_addresses_put(const hd_addresses *addresses, GByteArray *bytes);
void hd_addresses_take(hd_addresses *addresses, hd_buffer *buffer);

/* Registers go to the leader in a process's note, so that they come in the order of the ranks. */
void hd_addresses_note_registers(const hd_merged_process *merged);
void hd_addresses_collect_registers(hd_addresses *addresses, uint32_t process, hd_buffer *note);

/* Puts the times into an order that does not depend on which worker met which. */
void hd_addresses_sort(hd_addresses *addresses);

static inline const hd_hot_module *hd_module_of_frame(const hd_addresses *addresses, hd_frame frame)
{
    return &g_array_index(addresses->modules, hd_hot_module, hd_frame_module(frame) - 1);
}

static inline hd_frame_key hd_key_of_frame(const hd_addresses *addresses, hd_frame frame)
{
    hd_frame_key key = hd_module_of_frame(addresses, frame)->key;
    key.offset = hd_frame_offset(frame);
    return key;
}
