/* Reads a file of the kernel's, of any length, a line at a time. Signal-safe. */
#pragma once

#include <stdbool.h>

#define HD_LINE_BYTES 4096

/* It gets a line without its newline, may edit it, and returns whether to go on. */
typedef bool hd_line_visitor(char *line, void *context);

/* Reads the file `root` + `path`. A longer line than HD_LINE_BYTES is cut. False if the file cannot
 * be read. */
bool hd_each_line(const char *root, const char *path, hd_line_visitor *visit, void *context);
