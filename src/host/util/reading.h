/* Reading from file systems that fail now and then, as NFS and Lustre do. A failure is tried again
 * a few times, and is never passed off as an absence. */
#pragma once

#include "host/util/error.h"

/* Is this the error of a function below, with a cause that may pass? False for NULL. */
bool hd_failure_may_pass(const GError *error);

/* As open(2) for reading, without blocking on a pipe. The error is a clause: "it is gone". */
int hd_open_to_read(const char *path, GError **error);

/* Reads up to `size` bytes from the start of a file, and returns how many. That is 0 for what is
 * no plain file, and -1 on failure. */
gssize hd_read_start(const char *path, void *bytes, size_t size, GError **error);

/* The whole file, with a zero after it. What is no plain file is read as empty. */
char *hd_read_file(const char *path, gsize *size, GError **error);

/* The same, but a file that does not exist gives NULL with no error. */
char *hd_read_file_if_any(const char *path, gsize *size, GError **error);

/* The names in a folder. What is no folder has none. */
GPtrArray *hd_read_folder(const char *path, GError **error);
