#include "inject/cuda/functions.h"

#include "core/base/attributes.h"

#include <string.h>

/* By the start of the name after "cuda" or "cu". The first match counts. */
static const struct {
    const char *start;
    unsigned roles;
} families[] = {
    {"LaunchKernel", HD_CUDA_LAUNCHES_KERNEL},
    {"LaunchCooperativeKernel", HD_CUDA_LAUNCHES_KERNEL},
    {"GraphLaunch", HD_CUDA_LAUNCHES_GRAPH},
    {"Memcpy", HD_CUDA_MOVES_DATA | HD_CUDA_WAITS},
    {"Memset", HD_CUDA_MOVES_DATA},
    {"DeviceSynchronize", HD_CUDA_WAITS},
    {"ThreadSynchronize", HD_CUDA_WAITS},
    {"CtxSynchronize", HD_CUDA_WAITS},
    {"StreamSynchronize", HD_CUDA_WAITS},
    {"EventSynchronize", HD_CUDA_WAITS},
    {"Malloc", HD_CUDA_ALLOCATES},
    {"MemAlloc", HD_CUDA_ALLOCATES},
    {"MemCreate", HD_CUDA_ALLOCATES},
    {"ArrayCreate", HD_CUDA_ALLOCATES},
    {"Array3DCreate", HD_CUDA_ALLOCATES},
    {"MipmappedArrayCreate", HD_CUDA_ALLOCATES},
    {"MipmappedArrayDestroy", HD_CUDA_FREES},
    {"Free", HD_CUDA_FREES},
    {"MemFree", HD_CUDA_FREES},
    {"MemRelease", HD_CUDA_FREES},
    {"ArrayDestroy", HD_CUDA_FREES},
    {"StreamBeginCapture", HD_CUDA_BEGINS_CAPTURE},
    {"StreamEndCapture", HD_CUDA_ENDS_CAPTURE},
    {"DeviceReset", HD_CUDA_ENDS_CONTEXT},
    {"CtxDestroy", HD_CUDA_ENDS_CONTEXT},
    {"DevicePrimaryCtxReset", HD_CUDA_ENDS_CONTEXT},
};

static unsigned roles_of(const char *name)
{
    if (strncmp(name, "cu", 2) != 0)
        return 0;
    const char *rest = name + (strncmp(name, "cuda", 4) == 0 ? 4 : 2);
    for (size_t i = 0; i < HD_COUNT(families); i++) {
        if (strncmp(rest, families[i].start, strlen(families[i].start)) == 0)
            return families[i].roles & ~(strstr(rest, "Async") ? (unsigned)HD_CUDA_WAITS : 0);
    }
    return 0;
}

hd_cuda_function hd_cuda_describe(const char *symbol)
{
    hd_cuda_function function = {.is_per_thread = strstr(symbol, "_pt") != NULL};
    symbol += strspn(symbol, "_");
    memcpy(function.name, symbol, HD_MIN(strcspn(symbol, "_"), sizeof function.name - 1));
    function.roles = roles_of(function.name);
    return function;
}
