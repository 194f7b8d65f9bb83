/* Tells the C library's frames above main and above each thread from the program's own. */
#pragma once

#include "host/model/paths.h"

/* Would the function be a start-up frame, if only such frames lay outside it? */
bool hd_function_may_start_up(const hd_function *function);

/* For each path, whether it ends in a start-up frame. Free with g_free. */
bool *hd_start_up_paths(const hd_paths *paths);
