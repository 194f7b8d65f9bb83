/* Follows sends and receives through their requests. Each is in place of heddle_mpi_next(). */
#pragma once

#include "inject/mpi/entry/tool.h"

/* For every call that makes a request. `pass_on` does the rest of that call's checks. */
int hd_follow_new_request(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call));

int hd_follow_start(heddle_mpi_call *call);
int hd_follow_completion(heddle_mpi_call *call);
int hd_follow_cancel(heddle_mpi_call *call);
int hd_follow_request_free(heddle_mpi_call *call);
