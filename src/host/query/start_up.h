/* Tells the C library's frames above main and above each thread from the program's own. */
#pragma once

#include "host/model/paths.h"

/* For each path, whether it ends in a start-up frame. Free with g_free. */
bool *hd_start_up_paths(const hd_paths *paths);
