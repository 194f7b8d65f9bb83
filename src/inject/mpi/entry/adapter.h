/* Fills in `hd_mpi` for the MPI that the program loaded, and calls that MPI's functions. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* A C entry is twice the function's number, plus one for its PMPI_ name. */
#define HD_MPI_C_ENTRIES (2 * HEDDLE_MPI_FUNCTIONS)

/* What each C entry stands in front of: MPI, or a PMPI tool that the program links. May be NULL. */
extern void *hd_mpi_targets[HD_MPI_C_ENTRIES];

/* `scope` is from hd_definition_for(). False for an unknown ABI, with only the identity filled. */
bool hd_mpi_adapt(void *scope);

/* Calls any function that has the signature of the call's. A wrapper, with `target` as state. */
int hd_mpi_invoke(heddle_mpi_call *call, void *target);

/* Does `address` lie in one of the libraries that make up the MPI? Signal-safe. */
bool hd_mpi_owns_code(uintptr_t address);

typedef struct {
    int count_low, count_high_and_cancelled;
    heddle_mpi_envelope envelope;
} hd_mpich_status;

typedef struct {
    heddle_mpi_envelope envelope;
    int cancelled;
    size_t bytes;
} hd_open_mpi_status;

typedef struct {
    heddle_mpi_envelope envelope;
    int opaque[5];
} hd_standard_status;

/* From MPI_Type_get_envelope, for a datatype that MPI has accepted. */
typedef struct {
    int64_t datatypes;
    int combiner;
} hd_mpi_type_envelope;

hd_mpi_type_envelope hd_mpi_ask_envelope(heddle_mpi_handle datatype);

/* The class of an error code; 0 for success. */
int hd_mpi_error_class(int error);

uint64_t hd_mpi_ask_status_bytes(const void *status);
bool hd_mpi_ask_status_cancelled(const void *status);

/* What a status says was received or read. */
static inline uint64_t hd_mpi_status_bytes(const void *status)
{
    if (hd_mpi.identity.abi == HEDDLE_MPI_ABI_OPEN_MPI)
        return ((const hd_open_mpi_status *)status)->bytes;
    if (hd_mpi.identity.abi == HEDDLE_MPI_ABI_MPICH) {
        const hd_mpich_status *fields = status;
        uint64_t high = (uint32_t)fields->count_high_and_cancelled;
        return high >> 1 << 32 | (uint32_t)fields->count_low;
    }
    return hd_mpi_ask_status_bytes(status);
}

/* Only for the request of a message. Probes and file reads may leave the flag as they found it. */
static inline bool hd_mpi_status_cancelled(const void *status)
{
    if (hd_mpi.identity.abi == HEDDLE_MPI_ABI_OPEN_MPI)
        return ((const hd_open_mpi_status *)status)->cancelled;
    if (hd_mpi.identity.abi == HEDDLE_MPI_ABI_MPICH)
        return ((const hd_mpich_status *)status)->count_high_and_cancelled & 1;
    return hd_mpi_ask_status_cancelled(status);
}
