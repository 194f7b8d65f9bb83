/* The timeline and the matrix as JSON. */
#pragma once

#include "host/mpi/matrix.h"
#include "host/query/function_timeline.h"
#include "host/query/timeline.h"
#include "host/report/json.h"

/* For each row and state, the state's percentage of each period's thread time. */
json_t *hd_json_timeline(const hd_timeline *timeline);

/* For each function, its percentage of each period's thread time. */
json_t *hd_json_function_timeline(const hd_function_timeline *timeline, const hd_paths *paths);

/* The bands' names, and bytes and messages by sender and then receiver. */
json_t *hd_json_matrix(const hd_matrix *matrix);
