/* The tables of core/format/waits.h that describe MPI: unfinished operations, communicators and
 * counts of messages. For tool_waits.c, on measured threads. */
#pragma once

#include "core/format/waits.h"
#include "inject/mpi/state/comms.h"

/* An operation's index plus one; 0 for one that is not followed. */
typedef uint32_t hd_operation_id;

void hd_operations_start(void);

/* Inactive at first. A peer of MPI_PROC_NULL gives HD_OPERATION_VOID. */
#define HD_OPERATION_VOID UINT32_MAX
hd_operation_id hd_operation_of_message(const heddle_mpi_call *call, hd_operation_kind kind);
hd_operation_id hd_operation_of_collective(const heddle_mpi_call *call);

/* Counts a send's message. */
void hd_operation_activate(hd_operation_id id);

/* Makes it part of the thread's current wait. */
void hd_operation_await(hd_operation_id id, uint32_t thread, hd_wait_record *wait);

/* Counts the message of a receive on `comm`. Without a status, the counts can no longer be trusted.
 */
void hd_operation_complete(hd_operation_id id, const hd_mpi_comm *comm, const void *status);
void hd_operation_free(hd_operation_id id);

/* NULL for a communicator that cannot be followed. */
hd_member_record *hd_membership(const hd_mpi_comm *comm);
