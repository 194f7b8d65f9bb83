/* A source of facts for `heddle info`: what this machine allows, and what heddle does about it.
 * A file fact_<name>.c in this folder defines `const hd_fact hd_fact_<name>`. */
#pragma once

#include <glib.h>
#include <jansson.h>

typedef struct {
    const char *program;    /* the path of the program asked about, or NULL */
    const GPtrArray *tools; /* char *: the MPI tools asked about, or NULL */
    json_t *json;           /* the object that --json prints; add keys to it */
    GString *text;          /* add to it with hd_info_line */
} hd_info;

/* A line under a short label. Further lines in the text are indented below the first. */
void hd_info_line(hd_info *info, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

typedef struct {
    void (*add)(hd_info *info);
} hd_fact;

/* Each system's folder has its own. */
void hd_add_sampling_facts(hd_info *info);
void hd_add_symbol_facts(hd_info *info);
