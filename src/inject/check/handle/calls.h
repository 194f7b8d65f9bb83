/* What the files of the `handle` check share: its lock, and how it speaks of the program's calls.
 * For threads that are inside an MPI call. */
#pragma once

#include "inject/check/faults.h"
#include "inject/mpi/entry/tool.h"

/* Guards all of the check's state. */
extern heddle_spinlock hd_handles_lock;

/* A call of the program's, to be named in a finding. */
typedef struct {
    hd_node_id path;
    heddle_mpi_function function;
} hd_call;

hd_call hd_call_of(const heddle_mpi_call *call);

static inline const char *hd_call_name(hd_call call)
{
    return hd_mpi_descriptions[call.function].name;
}

/* Records a handle-misuse. An unused `related` has a NULL message. */
void hd_handle_misuse(const char *rule, hd_call culprit, hd_related first, hd_related second,
                      const char *format, ...) __attribute__((format(printf, 5, 6)));

static inline hd_related hd_related_call(const char *message, hd_call call)
{
    return (hd_related){.message = message, .path = call.path};
}
