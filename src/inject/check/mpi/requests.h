/* Follows sends and receives through their requests. */
#pragma once

#include "inject/mpi/entry/tool.h"

void hd_transfer_requests_start(void);

/* In place of heddle_mpi_next(), for every call that makes a request. `pass_on` does the rest of
 * that call's checks. */
int hd_follow_new_request(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call));

int hd_follow_request_free(heddle_mpi_call *call);
