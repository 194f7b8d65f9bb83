/* The source lines that the page holds, up to a bounded size. Those that are asked for first stay.
 */
#pragma once

#include "host/report/report.h"

typedef struct hd_page_source hd_page_source;

/* Sets "files" in `data`, which the other functions fill. */
hd_page_source *hd_page_source_new(hd_recording *recording, json_t *data);
void hd_page_source_free(hd_page_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_page_source, hd_page_source_free)

/* Adds the line and its neighbours. Returns the file's index in "files", or -1 without a line. */
int hd_page_source_add(hd_page_source *source, hd_id file, uint32_t line);

/* Does that for every frame inside `value`, and puts the index in place of the frame's "file". */
void hd_page_source_link(hd_page_source *source, json_t *value);
