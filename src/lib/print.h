/* Lines of a printed stack, for the library and for its helper program. Signal-safe. */
#pragma once

#include "core/base/string_builder.h"

#include <heddle/backtrace.h>

#define HD_LINE_MAX 1024

/* Adds a name from a file, with a question mark for each control character. */
void hd_append_harmless(hd_string_builder *line, const char *text);

/* Ends the line and writes it in one piece, so that the lines of several processes stay whole. */
void hd_print_line(int descriptor, hd_string_builder *line);

/* "  #2  solve at solve.c:40  (app+0x11d3)" */
void hd_print_frame(int descriptor, size_t number, const heddle_location *location);

void hd_print_notice(int descriptor, const char *notice);
