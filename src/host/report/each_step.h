/* Ranks of different steps have nothing to do with each other, so whatever compares ranks is shown
 * for each step in turn. */
#pragma once

#include "host/report/report.h"

/* Calls `visit` with the recording of each step that has some of the filter's ranks and period,
 * and with the filter as it applies there. A job of one step is always visited. Stops at the first
 * failure. */
typedef bool hd_step_visitor(hd_recording *step, const hd_filter *filter, void *context,
                             GError **error);
bool hd_each_step(const hd_report *report, hd_step_visitor *visit, void *context, GError **error);

/* Both simply call `hook` for a job of one step. Otherwise the text gets a heading for each step,
 * and in JSON `key` is null at the top and set in each element of "steps". */
bool hd_print_each_step(const hd_report *report, const hd_text *text, hd_text_hook *hook,
                        GError **error);
bool hd_add_each_step(const hd_report *report, json_t *root, const char *key, hd_json_hook *hook,
                      GError **error);
