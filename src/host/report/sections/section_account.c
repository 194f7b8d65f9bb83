/* What each second of thread time was used for. */
#include "host/account/accounting.h"
#include "host/report/report.h"
#include "host/report/text/names.h"

static bool add_account(const hd_report *report, json_t *root, GError **error)
{
    hd_time_account account;
    if (!hd_chosen_account(report->recording, &report->filter, &account, error))
        return false;
    json_t *uses = json_object();
    for (hd_time_use use = 0; use < HD_TIME_USES; use++)
        json_object_set_new(uses, hd_time_use_key(use),
                            hd_time_use_is_measured(report->job, use)
                                ? hd_json_seconds(account.ns[use])
                                : json_null());
    json_object_set_new(root, "time", uses);
    return true;
}

const hd_section hd_section_account = {.json = add_account};
