/* Turns a frame into named paths, by debug data. Each address is looked up once. */
#pragma once

#include "host/model/job.h"
#include "host/symbols/symbols.h"

/* A frame, told without the tables of its process. */
typedef struct {
    hd_frame_kind kind;
    const char *name, *file; /* "" where the kind has none */
    uint32_t line;
    const char *module; /* "" for none. For a region, it and the rest say where it began. */
    uint64_t offset;
    uint32_t build_id_size;
    uint8_t build_id[HD_BUILD_ID_MAX];
} hd_frame_key;

typedef struct hd_symboliser hd_symboliser;

hd_symboliser *hd_symboliser_new(hd_job *job, hd_symbols *symbols);
void hd_symboliser_free(hd_symboliser *symboliser);

/* The path that continues `parent`, which may be 0, with the frame and the calls inlined at it. */
hd_id hd_symboliser_extend(hd_symboliser *symboliser, hd_id parent, const hd_frame_key *frame_key);

/* The sites at an address, outermost first and ended by 0. Valid until the next call. */
const hd_id *hd_symboliser_sites(hd_symboliser *symboliser, const hd_frame_key *frame_key);

/* The key must have a module. */
hd_symbol_file *hd_symboliser_file(hd_symboliser *symboliser, const hd_frame_key *frame_key);
