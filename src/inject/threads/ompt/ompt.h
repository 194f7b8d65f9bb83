/* The part of OpenMP 5's tool interface that heddle uses. Its header comes only with clang. */
#pragma once

#include "inject/runtime/next.h"

#include <stdint.h>

typedef struct {
    uint64_t value;
} ompt_data;

typedef hd_any_function (*ompt_lookup)(const char *name);

typedef struct {
    int (*initialize)(ompt_lookup lookup, int device, ompt_data *tool_data);
    void (*finalize)(ompt_data *tool_data);
    ompt_data tool_data;
} ompt_tool;

enum {
    OMPT_PARALLEL_BEGIN = 3,
    OMPT_PARALLEL_END = 4,
    OMPT_TASK_CREATE = 5,
    OMPT_TASK_SCHEDULE = 6,
    OMPT_IMPLICIT_TASK = 7,
    OMPT_SYNC_REGION_WAIT = 16,
    OMPT_MUTEX_RELEASED = 17,
    OMPT_MUTEX_ACQUIRE = 26,
    OMPT_MUTEX_ACQUIRED = 27,
    OMPT_NEST_LOCK = 28,
};

enum {
    OMPT_SET_ALWAYS = 5,
    OMPT_SCOPE_BEGIN = 1,
    OMPT_MUTEX_CRITICAL = 5,
    OMPT_MUTEX_ORDERED = 7,
};

/* Flags of a task. */
enum {
    OMPT_TASK_INITIAL = 0x1,
    OMPT_TASK_EXPLICIT = 0x4,
    OMPT_TASK_UNDEFERRED = 0x08000000,
};

/* Why a thread leaves a task. */
enum {
    OMPT_TASK_COMPLETE = 1,
    OMPT_TASK_YIELD = 2,
    OMPT_TASK_CANCEL = 3,
    OMPT_TASK_DETACH = 4,
    OMPT_TASK_SWITCH = 7,
};

typedef struct {
    int event;
    hd_any_function callback;
} hd_ompt_callback;

/* heddle's callbacks, then one of event 0. */
extern const hd_ompt_callback hd_ompt_callbacks[];
