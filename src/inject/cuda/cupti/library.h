/* CUPTI, opened only once the driver has started. The bridge must load without it, for NVTX. */
#pragma once

#include "inject/cuda/sink.h"

#include <cupti.h>

#define HD_CUPTI_FUNCTIONS(X)    \
    X(GetVersion)                \
    X(GetResultString)           \
    X(GetCallbackName)           \
    X(GetContextId)              \
    X(GetStreamIdEx)             \
    X(Subscribe)                 \
    X(Unsubscribe)               \
    X(EnableCallback)            \
    X(GetTimestamp)              \
    X(ActivityRegisterCallbacks) \
    X(ActivityEnable)            \
    X(ActivityDisable)           \
    X(ActivityFlushAll)          \
    X(ActivityGetNextRecord)     \
    X(ActivityGetNumDroppedRecords)

typedef struct {
    uint32_t version;
#define HD_CUPTI_POINTER(name) __typeof__(cupti##name) *(name);
    HD_CUPTI_FUNCTIONS(HD_CUPTI_POINTER)
#undef HD_CUPTI_POINTER
} hd_cupti_functions;

extern hd_cupti_functions hd_cupti;

/* Set at the exit, where CUPTI's destructors may run before those of the program; after a fatal
 * error, where any call would start CUPTI again; and once the program has taken CUPTI over.
 * Callbacks must then call none of its functions. */
extern _Atomic bool hd_cupti_is_closed;

/* Set by hd_bridge_connect, which is false in a process that heddle does not measure. */
extern const hd_cuda_sink *hd_sink;
bool hd_bridge_connect(void);

/* Fills hd_cupti and claims it. If it cannot, the user has been told why. */
bool hd_cupti_open(void);

/* Tells the user what a result of CUPTI means for the profile. */
void hd_cupti_give_up(CUptiResult result);
