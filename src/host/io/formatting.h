/* Finds the time in which a process turned numbers into text for a file, or parsed a file's text.
 * No wrapper times that, so it comes from the samples. */
#pragma once

#include "host/blame/path_roles.h"
#include "host/io/io_profile.h"
#include "host/model/job.h"

typedef struct hd_formatting hd_formatting;

hd_formatting *hd_formatting_new(hd_path_roles *roles);
void hd_formatting_free(hd_formatting *formatting);

/* `rows` has the hd_io_row of the thread's process. This adds one of HD_IO_PRINT or HD_IO_SCAN for
 * each line that formats, if enough bytes go to or from a file near it. Returns their time. */
uint64_t hd_formatting_add_rows(hd_formatting *formatting, const hd_costs *costs, uint32_t thread,
                                GArray *rows);
