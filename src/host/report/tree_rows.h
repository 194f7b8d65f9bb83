/* Call trees as rows of a table, and as JSON. */
#pragma once

#include "host/query/outline.h"
#include "host/report/report.h"
#include "host/report/text/text_table.h"

/* The rows of `tree` that the report's least share lets through; see hd_outline_rules. */
GArray *hd_report_outline(const hd_report *report, const hd_call_tree *tree, guint most_rows);

/* For each row, the lines and marks that go before its name. */
GPtrArray *hd_row_guides(const GArray *rows, const hd_text *text, const char *only_child_mark);

/* Adds one cell: the row's function, or its chain of functions. */
void hd_table_row_name(hd_text_table *table, const hd_call_tree *tree, const hd_outline_row *row,
                       const char *guide);

/* A table of time, share, own share, name and place. A tree of callers has no own share. */
void hd_print_tree(const hd_report *report, const hd_text *text, const hd_call_tree *tree,
                   guint most_rows);

/* A flat list in depth-first order, since readers of JSON limit nesting. */
json_t *hd_json_tree(const hd_call_tree *tree, hd_unit unit);
