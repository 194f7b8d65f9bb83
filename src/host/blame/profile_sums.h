/* Many sums of profiles, each named by a number from 0, in bounded memory. */
#pragma once

#include "host/blame/excess.h"
#include "host/util/buffer.h"

/* Past this many pairs of a sum and an activity, new pairs are left out. */
#define HD_PROFILE_SUMS_MAX (1 << 22)

typedef struct hd_profile_sums hd_profile_sums;

hd_profile_sums *hd_profile_sums_new(void);
void hd_profile_sums_free(hd_profile_sums *sums);

/* `ns` is not negative. The order of adding does not matter, short of the limit. */
void hd_profile_sums_add(hd_profile_sums *sums, uint32_t sum, hd_id activity, double ns);

/* Says that such an addition is soon to come. */
void hd_profile_sums_expect(const hd_profile_sums *sums, uint32_t sum, hd_id activity);

/* Appends each hd_amount of one sum, times `factor`, by rising activity. */
void hd_profile_sums_append(const hd_profile_sums *sums, uint32_t sum, double factor,
                            GArray *amounts);

/* Adds one sum to another, perhaps of other hd_profile_sums. */
void hd_profile_sums_put(const hd_profile_sums *sums, uint32_t sum, GByteArray *bytes);
void hd_profile_sums_take(hd_profile_sums *sums, uint32_t sum, hd_buffer *buffer);
