/* What the program did at a place, as evidence for a rule and to word its cure. */
#pragma once

#include "host/advice/places.h"
#include "host/blame/efficiency.h"

/* Thread times, at the place and below. */
typedef struct {
    double all_ns, useful_ns, overhead_ns, sleep_ns;
    double own_ns;    /* in heddle's wrappers */
    bool uses_openmp; /* the job does, here or elsewhere */
} hd_place_times;

hd_place_times hd_times_at(const hd_paths *paths, const hd_costs *costs,
                           const hd_costly_place *place);

/* The parts of a loss at a place in which the thread to blame was not working. */
typedef struct {
    double asleep;  /* in a call such as usleep */
    double blocked; /* on anything else, such as input or a child process */
} hd_resting_shares;

/* It goes by the lines that are blamed, since the same function may do much work elsewhere. `loss`
 * has the loss as `idle_ns`. */
hd_resting_shares hd_resting_shares_at(const hd_paths *paths, const hd_costs *costs,
                                       const hd_costs *loss, const hd_costly_place *place);

/* In a call that only lets time pass, such as usleep. */
bool hd_cost_is_sleep(const hd_paths *paths, const hd_cost *cost);

bool hd_site_is_fortran(const hd_paths *paths, hd_id site);

static inline bool hd_path_is_fortran(const hd_paths *paths, hd_id path)
{
    return hd_site_is_fortran(paths, hd_paths_path(paths, path)->site);
}
