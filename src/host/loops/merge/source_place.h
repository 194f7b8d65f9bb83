/* Where the source has an instruction or a loop. */
#pragma once

#include "host/loops/loops.h"
#include "host/loops/merge/hot_code.h"

typedef struct {
    hd_id outermost, innermost;
} hd_site_pair;

hd_site_pair hd_sites_at(hd_symboliser *symboliser, hd_frame_key module, uint64_t address);

/* Sets the site and the lines of `loop`, which is the graph's loop `number`. */
void hd_place_loop(hd_symboliser *symboliser, const hd_paths *paths, const hd_hot_code *code,
                   guint number, hd_loop *loop);
