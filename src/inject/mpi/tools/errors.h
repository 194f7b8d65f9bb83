/* What heddle knows of MPI's error handlers. For any thread. */
#pragma once

#include <stdatomic.h>

/* Some object has had another handler than MPI_ERRORS_ARE_FATAL. */
extern atomic_bool hd_mpi_errors_may_return;
