/* The command `compare`: an array's extremes and NaNs in each rank, and where the ranks differ. */
#pragma once

#include "host/debug/session.h"

void hd_compare_array(hd_session *session, const GPtrArray *gdbs, const char *expression);
