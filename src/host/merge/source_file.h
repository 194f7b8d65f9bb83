/* Reads the source files that debug data names. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* The text, of `*size` bytes and then a 0. NULL for what is no plain file of a source's size, such
 * as a pipe that would never end. Lines end with LF alone, and are counted as the compiler counts
 * them. `error` is set only if reading fails. */
char *hd_source_file_read(const char *path, size_t *size, struct stat *status, GError **error);
