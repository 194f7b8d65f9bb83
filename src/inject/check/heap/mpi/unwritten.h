/* Finds the patterns of fresh and of freed memory among the bytes that a datatype covers. */
#pragma once

#include "inject/check/mpi/datatypes/buffers.h"

/* The address of the first such word, or 0. Safe for any buffer. Needs hd_thread_self. */
uintptr_t hd_find_unwritten(hd_mpi_part part);
