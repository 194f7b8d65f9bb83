/* How the check `mpi` records a fault, and names a call of another rank in it. */
#pragma once

#include "inject/check/faults.h"
#include "inject/mpi/entry/tool.h"

/* A call site in terms that hold in every process that has the module. */
typedef struct {
    uint64_t module, offset;
    int32_t rank; /* in the world */
    uint32_t function;
} hd_remote_call;

hd_remote_call hd_remote_call_of(const heddle_mpi_call *call);

/* Has no stack if this process lacks the module. */
hd_related hd_remote_call_related(const hd_remote_call *remote, const char *message);

/* The path of the current call. */
hd_node_id hd_call_path(void);

/* Counts this thread's faults. */
extern _Thread_local unsigned hd_mismatches;

void hd_mismatch_at(hd_node_id path, hd_related related, const char *rule, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* For the current call. */
#define HD_MISMATCH(...) hd_mismatch_at(hd_call_path(), HD_UNRELATED, __VA_ARGS__)
