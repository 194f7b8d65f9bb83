/* Compares the two ends of a one-sided access with each other, and with the target's window. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* One rank's part of a window. */
typedef struct {
    int64_t bytes, unit;
} hd_exposure;

/* `target` is NULL if it is not known. */
void hd_check_access(const heddle_mpi_call *call, const hd_exposure *target);
