/* Fills the records of a host and its processors from /sys, /proc and the cgroup. What cannot be
 * read is left out of `knows`. Signal-safe. */
#pragma once

#include "core/format/placement.h"
#include "core/os/linux/processors.h"

typedef struct {
    const char *root; /* as in processors.h */
    hd_host_record *host;
    hd_processor_record *processors;
    uint32_t count; /* of those */

    /* The rest is the survey's own: the readings that it started from. */
    hd_processor_time *first_times;
    uint64_t first_ns;
    hd_quota quota;
    hd_throttling first_throttling;
} hd_host_survey;

/* Fills what of `host` does not change, and returns the number of records that its processors need.
 * `allowed` are processors that are known to exist. */
uint32_t hd_host_survey_open(hd_host_survey *survey, const char *root, hd_host_record *host,
                             const hd_processor_mask *allowed);

/* Both arrays have that number of elements, all zeroes. */
void hd_host_survey_start(hd_host_survey *survey, hd_processor_record *processors,
                          hd_processor_time *first_times, uint64_t now_ns);

/* Brings the throttling and the processors' times up to now. */
void hd_host_survey_update(hd_host_survey *survey, uint64_t now_ns);
