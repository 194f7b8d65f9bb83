/* Turns a frame into named paths, by debug data. Each address is looked up once. */
#pragma once

#include "host/segment/path_table.h"

typedef struct hd_symboliser hd_symboliser;

hd_symboliser *hd_symboliser_new(hd_job *job);
void hd_symboliser_free(hd_symboliser *symboliser);

hd_symbols *hd_symboliser_symbols(hd_symboliser *symboliser);

/* The path that continues `parent`, which may be 0, with the frame and the calls inlined at it. */
hd_id hd_symboliser_extend(hd_symboliser *symboliser, hd_id parent, const hd_frame_key *frame_key);
