/* The list of services. Signal-safe. */
#include "inject/runtime/service.h"

#define HD_ENTRY(name) extern const hd_service name;
#include "registry/service.inc"
#undef HD_ENTRY

const hd_service *const hd_services[] = {
#define HD_ENTRY(name) &(name),
#include "registry/service.inc" // NOLINT(readability-duplicate-include)
    NULL};
