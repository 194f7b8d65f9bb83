/* Finds the function that has the most of one use of time. */
#pragma once

#include "host/account/accounting.h"

/* Its costliest line, or 0 if the time has no place. Library code counts as the user's function
 * that called it, and one of heddle's markers as its caller. */
hd_id hd_costliest_site(const hd_job *job, const hd_costs *costs, hd_time_use use);
