/* What the program did at a place, as evidence for a rule and to word its cure. */
#pragma once

#include "host/advice/places.h"
#include "host/blame/efficiency.h"

/* Thread times, at the place and below. */
typedef struct {
    double all_ns, useful_ns, overhead_ns, sleep_ns;
    double own_ns; /* in heddle's wrappers */
    bool uses_openmp; /* the job does, here or elsewhere */
} hd_place_times;

hd_place_times hd_times_at(const hd_paths *paths, const hd_costs *costs,
                           const hd_costly_place *place);

/* In a call that only lets time pass, such as usleep. */
bool hd_cost_is_sleep(const hd_paths *paths, const hd_cost *cost);

bool hd_path_is_fortran(const hd_paths *paths, hd_id path);
