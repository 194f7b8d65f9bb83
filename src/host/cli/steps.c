#include "host/cli/step.h"

#define HD_ENTRY(name) extern const hd_step name;
#include "registry/step.inc"
#undef HD_ENTRY

const hd_step *const *hd_steps(void)
{
    static const hd_step *const steps[] = {
#define HD_ENTRY(name) &(name),
#include "registry/step.inc" // NOLINT(readability-duplicate-include)
        NULL};
    return steps;
}
