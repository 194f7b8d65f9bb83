/* What a process records about CUDA beside its metrics, and plain words for CUDA's errors.
 * Signal-safe, and for both sides. */
#pragma once

#include "core/base/string_builder.h"
#include "core/format/profile.h"

/* The driver and NVTX load the library that these name. */
#define HD_VARIABLE_CUDA_TOOL "CUDA_INJECTION64_PATH"
#define HD_VARIABLE_NVTX_TOOL "NVTX_INJECTION64_PATH"
#define HD_CUDA_BRIDGE_NAME "libheddle-cuda.so"
/* At "1", the driver waits for each kernel that it launches. */
#define HD_VARIABLE_CUDA_BLOCKING "CUDA_LAUNCH_BLOCKING"
/* The path of the CUPTI to use, or "none". */
#define HD_VARIABLE_CUPTI "HEDDLE_CUPTI"

enum {
    HD_CUDA_DRIVER_STARTED = 1, /* the driver has started a thread */
    HD_CUDA_DRIVER_CALLED = 2,  /* the driver has loaded heddle's bridge */
    HD_CUDA_PROFILED = 4,
    HD_CUDA_CALL_CHECKED = 8,
    HD_CUDA_GAVE_UP = 16, /* and a notice says why */
};

/* One record, in a process that has something to put in it. */
#define HD_KIND_CUDA HD_KIND('C', 'U', 'D', 'A')
typedef struct {
    _Atomic uint32_t flags;
    hd_text_id checked_program; /* its path, if the check is on */
    _Atomic uint64_t dropped;   /* records that CUPTI had no room for */
    _Atomic uint64_t untimed;   /* kernels and copies that came without their times */
    _Atomic uint64_t unplaced;  /* those whose launch is not known */
} hd_cuda_record;

/* Results that have the same number in the runtime and the driver, since CUDA 10.1. */
enum {
    HD_CUDA_INVALID_VALUE = 1,
    HD_CUDA_UNLOADING = 4,
    HD_CUDA_INSUFFICIENT_DRIVER = 35,
    HD_CUDA_NO_DEVICE = 100,
    HD_CUDA_INVALID_CONTEXT = 201,
    HD_CUDA_NO_CODE = 209,
    HD_CUDA_PTX_TOO_NEW = 222,
    HD_CUDA_NOT_READY = 600,
    HD_CUDA_PEER_ALREADY_ENABLED = 704,
    HD_CUDA_NOT_PERMITTED = 800,
    HD_CUDA_NOT_SUPPORTED = 801,
    HD_CUDA_GRAPH_NOT_UPDATED = 910,
};

/* Does a kernel cause this result, which every later call then returns? */
bool hd_cuda_is_kernel_fault(int result);

/* The cause and the cure of an error that lies in the machine or the build; else NULL. */
const char *hd_cuda_advice(int result);

/* Why a runtime cannot start. `driver` is as CUDA numbers versions, such as 12040, or 0 for none.
 */
void hd_cuda_spell_unfit_driver(hd_string_builder *text, int driver, int runtime_major);
