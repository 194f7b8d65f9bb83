/* Chooses the place in the code that a finding names. */
#pragma once

#include "host/model/costs.h"

/* A function, as reached through one chain of callers, on all its lines. */
typedef struct {
    hd_id path;    /* its costliest line */
    double amount; /* of the metric, at it and below */
    double share;  /* the same, as a part of all the costs */
    /* For each path of the job, the path of this place that it runs through, or else 0. */
    hd_id *through;
} hd_costly_place;

/* An hd_costly_place for each of the deepest calls that hold 30% of the metric, the largest first.
 * The user's functions and MPI calls are preferred to the library code below them. There is at
 * least one, unless nothing was charged. The array owns each `through`. */
GArray *hd_costly_places(const hd_paths *paths, const hd_costs *costs, hd_metric_id metric);

/* The metric's sum over the paths for which `chosen` is not 0. */
double hd_amount_at(const hd_costs *costs, hd_metric_id metric, const hd_id *chosen);

/* The nearest path at or above `path` that ends in the user's own source, or else `path`. */
hd_id hd_users_path(const hd_paths *paths, hd_id path);

/* A finding's stack: without the C library's frames above main, whose lines would pass for the
 * culprit's. */
hd_named_stack *hd_stack_at(const hd_paths *paths, hd_id path);
