/* The adapter for a site's own MPI: a small library that `heddle adapt` compiles with that MPI's
 * mpi.h, and that a process loads if its MPI has none of the known ABIs. */
#pragma once

#include "core/base/string_builder.h"
#include "core/format/mpi_identity.h"

/* Below heddle's private folder, and searched after the folders in the variable. */
#define HD_SITE_FOLDER "adapters"
#define HD_VARIABLE_ADAPTER_PATH "HEDDLE_ADAPTER_PATH"

/* The adapter's one function gives the value of a constant such as "MPI_COMM_WORLD", or of one of
 * the three facts below. It returns 0 if this MPI has no such thing. */
typedef int hd_site_query(const char *name, intptr_t *value);
#define HD_SITE_QUERY "heddle_site_value"
#define HD_SITE_HANDLE_SIZE "size of a handle"
#define HD_SITE_STATUS_SIZE "size of a status"
#define HD_SITE_SOURCE_AT "offset of the source"

/* The adapter's file name holds a hash of the MPI's whole version text, so no other MPI or version
 * ever loads it. False if the MPI gives no such text. Signal-safe, given a signal-safe look-up. */
#define HD_SITE_NAME_SIZE 96
bool hd_site_adapter_name(hd_mpi_symbol_lookup *lookup, void *context,
                          char name[HD_SITE_NAME_SIZE]);

/* Sets `path` to the first file of that name in `folders`, which are joined by colons and may be
 * NULL. Signal-safe. */
bool hd_site_adapter_in(const char *folders, const char *name, char *path, size_t capacity);
