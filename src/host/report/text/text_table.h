/* A table whose columns line up and, on a terminal, shrink to fit. Cells are added row by row. */
#pragma once

#include "host/model/paths.h"
#include "host/report/text/text.h"

typedef enum {
    HD_COLUMN_NUMBER,  /* set right, and never cut */
    HD_COLUMN_TEXT,    /* cut at the end */
    HD_COLUMN_NAME,    /* a function or call path, shortened by hd_shorten_name */
    HD_COLUMN_PLACE,   /* faint; cut in the middle, so that a line number stays */
    HD_COLUMN_NOTE,    /* faint, and never cut */
    HD_COLUMN_PICTURE, /* a character for each cell of a drawing; cut at the end */
} hd_column_kind;

typedef struct {
    const char *title; /* a table whose titles are all NULL has no heading */
    hd_column_kind kind;
} hd_column;

typedef struct hd_text_table hd_text_table;

/* `columns` must outlive the table. */
hd_text_table *hd_text_table_new(const hd_column *columns, guint count);
void hd_text_table_free(hd_text_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_text_table, hd_text_table_free)

/* Each adds the next cell. hd_text_table_take frees its text. */
void hd_text_table_cell(hd_text_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void hd_text_table_figure(hd_text_table *table, hd_figure figure);
void hd_text_table_take(hd_text_table *table, char *text);

/* Each changes the cell added last. A prefix, such as the lines of a tree, is never shortened. */
void hd_text_table_style(hd_text_table *table, hd_style style);
void hd_text_table_prefix(hd_text_table *table, const char *prefix);

/* Each tells a transcript more of the cell added last: the source line that it names, or the number
 * by which its column sorts. */
void hd_text_table_link(hd_text_table *table, const char *function, const char *file,
                        uint32_t line);
void hd_text_table_order(hd_text_table *table, double order);

/* Adds a cell with the site's place, linked to its line. */
void hd_text_table_site(hd_text_table *table, const hd_paths *paths, hd_id site);

/* Indented by two columns. A column with only empty cells is left out. */
void hd_text_table_print(const hd_text_table *table, const hd_text *text);
