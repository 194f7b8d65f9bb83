/* Decides what each second of a cost was used for. The merge and the reports both ask here. */
#pragma once

#include "host/blame/path_roles.h"
#include "host/query/selection.h"

typedef struct {
    hd_path_roles *roles;
    GByteArray *sleeps_in; /* by function: whether a thread that stops in it is asleep */
    hd_metric_id kernel;   /* HD_NO_METRIC if the job lacks it */
    bool knows_io;
} hd_accountant;

hd_accountant hd_accountant_for(const hd_job *job);
void hd_accountant_clear(hd_accountant *accountant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_accountant, hd_accountant_clear)

/* Of the cost at `index`, in a list of sampled costs. */
hd_time_account hd_account_of_cost(const hd_accountant *accountant, const hd_costs *costs,
                                   guint index);

hd_time_account hd_account_of_costs(const hd_accountant *accountant, const hd_costs *costs);

/* The sum of what the merge stored for the filter's ranks, which is nothing in format 1. */
hd_time_account hd_stored_account(const hd_job *job, const hd_filter *filter);

/* Of the filter's ranks and period. It reads the processes' own data only for a period, or for some
 * ranks of a recording of format 1. */
bool hd_chosen_account(hd_recording *recording, const hd_filter *filter, hd_time_account *account,
                       GError **error);

/* False for a use that the run could not tell apart. Its time is then in computing or asleep. */
bool hd_time_use_is_measured(const hd_job *job, hd_time_use use);
