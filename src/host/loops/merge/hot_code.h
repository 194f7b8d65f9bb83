/* The functions that hold a job's time, decoded, with the time and the samples at each instruction.
 */
#pragma once

#include "host/loops/decode/samples.h"
#include "host/loops/merge/addresses.h"

typedef struct {
    hd_frame_key key; /* its module, and its start */
    hd_symbol_file *file;
    hd_machine_code code;
    uint64_t time_ns, user_ns;
    uint64_t called_ns; /* in what it calls that has no loop of its own */
    bool is_hot;
    uint64_t hottest_address, hottest_ns;

    /* These are NULL unless it is hot and could be decoded. */
    hd_flow_graph *graph;
    uint64_t *time_at, *user_at, *called_at; /* by instruction */
    GArray *samples;                         /* hd_sampled_registers */
} hd_hot_code;

/* Where an hd_address_time counts. */
typedef struct {
    hd_hot_code *code; /* NULL if in no decoded function */
    guint instruction;
    bool is_called; /* that instruction is the call that led to it */
} hd_time_place;

typedef struct {
    GPtrArray *all;        /* hd_hot_code */
    GPtrArray *hot;        /* those of them that are hot, the costliest first */
    hd_time_place *places; /* for each of the addresses' times */
} hd_hot_codes;

/* The addresses must be sorted. */
hd_hot_codes hd_find_hot_codes(const hd_addresses *addresses, hd_symboliser *symboliser);
void hd_hot_codes_clear(hd_hot_codes *codes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_hot_codes, hd_hot_codes_clear)
