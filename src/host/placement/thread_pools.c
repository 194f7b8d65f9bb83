#include "host/placement/thread_pools.h"

#include "core/base/classifier.h"

#include <stddef.h>

/* Python's wheels carry OpenBLAS under names of their own. MKL's threads are OpenMP's. */
static const struct {
    const char *name, *variable, *libraries[6];
} pools[HD_POOL_KINDS] = {
    [HD_POOL_OPENMP] = {"OpenMP",
                        "OMP_NUM_THREADS",
                        {"libgomp", "libomp", "libiomp*", "libnvomp*", "libcraymp*"}},
    [HD_POOL_OPENBLAS] = {"OpenBLAS",
                          "OPENBLAS_NUM_THREADS",
                          {"libopenblas*", "libscipy_openblas*"}},
    [HD_POOL_BLIS] = {"BLIS", "BLIS_NUM_THREADS", {"libblis"}}};

hd_pool_kind hd_pool_kind_of(const char *library)
{
    for (hd_pool_kind kind = 0; *library && kind < HD_POOL_KINDS; kind++) {
        for (const char *const *stem = pools[kind].libraries; *stem; stem++) {
            if (hd_library_is(library, *stem))
                return kind;
        }
    }
    return HD_POOL_OTHER;
}

const char *hd_pool_name(hd_pool_kind kind)
{
    return pools[kind].name;
}

const char *hd_pool_variable(hd_pool_kind kind)
{
    return pools[kind].variable;
}
