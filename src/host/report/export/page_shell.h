/* One page that holds all it needs. Users' text reaches it only inside the JSON, and its policy
 * allows nothing to be loaded and no script but its own to run. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Each is a text from heddle_embed. */
typedef struct {
    const unsigned char *body, *style, *script;
} hd_page_parts;

/* The script finds `data` in the element of that id. */
void hd_write_page(hd_page_parts parts, const json_t *data, FILE *stream);
