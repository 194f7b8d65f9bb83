#include "host/run/hooks.h"

#define HD_ENTRY(name) extern const hd_run_hooks name;
#include "registry/hooks.inc"
#undef HD_ENTRY

#define HD_ENTRY(name) &(name),
const hd_run_hooks *const hd_all_run_hooks[] = {
#include "registry/hooks.inc" // NOLINT(readability-duplicate-include)
    NULL};
