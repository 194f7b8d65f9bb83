/* A comparison as a web page. Its words and figures are those of the text. */
#pragma once

#include "host/report/diff/diff.h"

void hd_write_diff_page(const hd_diff *diff, FILE *stream);
