/* What one rank did more of than others. Paths may be added while this is in use.
 *
 * Profiles are compared by activity: a call path without its last line. The comparison runs from
 * the root down, so that the noise of sampling cancels inside a part that both did equally. */
#pragma once

#include "host/model/paths.h"

typedef struct hd_activities hd_activities;

hd_activities *hd_activities_new(const hd_paths *paths);
void hd_activities_free(hd_activities *activities);

/* Never 0. */
hd_id hd_activity_of(hd_activities *activities, hd_id path);

typedef struct {
    hd_id activity;
    double ns;
} hd_amount;

GArray *hd_amounts_new(void);

static inline void hd_amounts_add(GArray *amounts, hd_id activity, double ns)
{
    g_array_append_vals(amounts, &(hd_amount){activity, ns}, 1);
}

/* `differences` are hd_amount of either sign, and may repeat an activity. Returns how much more was
 * done, and appends to `shares` the part of it in each activity; they add up to 1 unless it is 0.
 */
double hd_split_excess(hd_activities *activities, const GArray *differences, GArray *shares);

/* A profile that many are compared with. `amounts` are hd_amount, none of them negative. */
GArray *hd_baseline_new(const hd_activities *activities, const GArray *amounts);

/* As if `differences` also held `-weight` times the baseline, but in a time that follows their
 * number alone. */
double hd_split_excess_over(hd_activities *activities, const GArray *differences,
                            const GArray *baseline, double weight, GArray *shares);
