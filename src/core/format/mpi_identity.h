/* Tells which MPI a library is, and whether a tool's `serves` text admits it. Signal-safe, given a
 * signal-safe look-up. */
#pragma once

#include <heddle/mpi_tool.h>

/* The address of a symbol of the library in question, or NULL. */
typedef void *hd_mpi_symbol_lookup(const char *name, void *context);

/* These two call only functions that are allowed before MPI_Init. The text is "" if there is none.
 */
#define HD_MPI_VERSION_TEXT_SIZE 8193
void hd_mpi_version_text(hd_mpi_symbol_lookup *lookup, void *context,
                         char text[HD_MPI_VERSION_TEXT_SIZE]);
/* `path` is the library's. */
heddle_mpi_identity hd_mpi_identify(hd_mpi_symbol_lookup *lookup, void *context, const char *path);

/* "mpich", "standard", "openmpi", "site" or "unknown". The first three are words of `serves`. */
const char *hd_mpi_abi_name(heddle_mpi_abi abi);

typedef enum {
    HD_MPI_SERVES_MALFORMED,
    HD_MPI_SERVES_NOT,
    HD_MPI_SERVES_ANY, /* the text is empty */
    HD_MPI_SERVES_NAMED,
} hd_mpi_fit;

/* `serves` is alternatives joined by commas; each is an ABI or one of MPICH's relatives, and bounds
 * on the implementation's version, as in "openmpi >=4.1 <5, mpich". A bound compares as many
 * numbers as it gives. */
hd_mpi_fit hd_mpi_serves(const char *serves, const heddle_mpi_identity *mpi);
