/* Saves the exception that ends a script, with its traceback. Signal-safe.
 * With mpi4py the rank then waits in MPI_Finalize, when nothing is left to show why. heddle has no
 * hook in the interpreter, so it looks at the two moments when that calls the C library. */
#pragma once

#include <stddef.h>

/* At the start of a process. */
void hd_script_end_start(void);

/* Before a write to standard error, as sys.excepthook makes. */
void hd_script_end_at_error_output(const void *data, size_t size);

/* In fflush(stdout), which comes before the interpreter acts on a SystemExit. */
void hd_script_end_at_flush(void);
