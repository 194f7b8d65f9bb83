/* One-sided communication: the memory of windows, the reach of accesses, and epochs. */
#pragma once

#include "inject/mpi/entry/tool.h"

bool hd_is_window_call(heddle_mpi_function function);

/* In place of heddle_mpi_next(). `pass_on` does the rest of the call's checks. */
int hd_follow_window_call(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call));
