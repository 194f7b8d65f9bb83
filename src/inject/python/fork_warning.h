/* From 3.12, os.fork warns if /proc shows several threads, and the monitor is one of those. Where
 * that file cannot be opened, the interpreter counts its own threads. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Is this fopen that look, in a program that has only one thread? */
bool hd_python_would_miscount(uintptr_t caller, const char *path);
