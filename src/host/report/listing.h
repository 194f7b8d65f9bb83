/* The instructions of the report's function, beside their source lines. */
#pragma once

#include "host/report/report.h"

/* `is_chosen` is by function id. Both do nothing where the recording has none of them. */
bool hd_print_listing(const hd_report *report, const hd_text *text, const bool *is_chosen,
                      GError **error);
bool hd_add_listing(const hd_report *report, json_t *root, const bool *is_chosen, GError **error);
