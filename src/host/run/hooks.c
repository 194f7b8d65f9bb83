#include "host/run/hooks.h"

#define HD_ENTRY(name) extern const hd_run_hooks name;
#include "registry/hooks.inc"
#undef HD_ENTRY

const hd_run_hooks *const *hd_all_run_hooks(void)
{
    static const hd_run_hooks *const all[] = {
#define HD_ENTRY(name) &(name),
#include "registry/hooks.inc" // NOLINT(readability-duplicate-include)
        NULL};
    return all;
}
