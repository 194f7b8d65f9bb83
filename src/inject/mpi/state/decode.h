/* A call's arguments as text: "count=1, datatype=MPI_INT, dest=2, tag=7, comm=MPI_COMM_WORLD".
 * It asks MPI nothing about handles, so it is safe for an invalid call. */
#pragma once

#include "core/base/string_builder.h"
#include "inject/mpi/entry/tool.h"

/* Lets a check that follows handles say more about them. */
typedef struct {
    void (*begin_entry)(void);
    /* False to leave the handle as a number. */
    bool (*name_handle)(hd_string_builder *text, heddle_mpi_type type, heddle_mpi_handle handle,
                        bool is_result);
    void (*end_entry)(hd_string_builder *text);
} hd_mpi_annotator;

/* NULL, unless a tool sets it as it starts. */
extern const hd_mpi_annotator *hd_mpi_decode_annotator;

/* Before the call: what it reads. */
void hd_mpi_decode_inputs(const heddle_mpi_call *call, hd_string_builder *text);

/* After it: " -> " and what it wrote or returned, if anything. */
void hd_mpi_decode_outputs(const heddle_mpi_call *call, int error, hd_string_builder *text);

/* Whether that includes the function's status. The status of a wait may be a send's, and unset. */
bool hd_mpi_decodes_status(const heddle_mpi_description *function);
