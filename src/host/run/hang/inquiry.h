/* Has the processes of a job with --hang-after say what they wait for. The job goes on. */
#pragma once

#include "core/job/snapshot_request.h"
#include "host/model/finding.h"

/* Returns the token of the call, once `processes` have answered or no more seem to. */
uint64_t hd_call_roll(const char *folder, hd_request_reason reason, hd_launch_tag called,
                      int32_t processes);

/* Two looks, so that each process can tell whether its waits have stood still. */
uint64_t hd_look_twice(const char *folder, hd_launch_tag called, int32_t processes);

/* For another heddle than the job's own. NULL unless a deadlock is proved. */
hd_finding *hd_prove_deadlock(const char *folder, uint64_t run_id);
