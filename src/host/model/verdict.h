/* What the rules of advice concluded, besides their findings. It is not stored. */
#pragma once

#include "host/model/finding_kinds.h"

#include <stdint.h>

typedef uint64_t hd_kind_set;
#define HD_KIND_BIT(kind) ((hd_kind_set)1 << (kind))

typedef enum {
    HD_VERDICT_NONE, /* The job did not run to its end, so no rule ran. */
    HD_VERDICT_TOO_FEW_SAMPLES,
    HD_VERDICT_JUDGED,
} hd_verdict_basis;

typedef struct {
    hd_verdict_basis basis;
    hd_kind_set ruled_out; /* the kinds of finding that were looked for, and are not there */
} hd_verdict;
