/* The MPI options of `heddle run`, as they were when the process started. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *plan; /* see core/format/mpi_plan.h; "" for no tools */
    bool log;
} hd_mpi_run_settings;

const hd_mpi_run_settings *hd_mpi_settings(void);
