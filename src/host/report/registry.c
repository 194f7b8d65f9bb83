#include "host/report/report.h"

// NOLINTBEGIN(readability-duplicate-include)
#define HD_ENTRY(name) extern const hd_view name;
#include "registry/view.inc"
#undef HD_ENTRY
#define HD_ENTRY(name) extern const hd_section name;
#include "registry/section.inc"
#undef HD_ENTRY
#define HD_ENTRY(name) extern const hd_format name;
#include "registry/format.inc"
#undef HD_ENTRY

#define HD_ENTRY(name) &(name),
const hd_view *const hd_views[] = {
#include "registry/view.inc"
    NULL};
const hd_section *const hd_sections[] = {
#include "registry/section.inc"
    NULL};
const hd_format *const hd_formats[] = {
#include "registry/format.inc"
    NULL};
// NOLINTEND(readability-duplicate-include)
