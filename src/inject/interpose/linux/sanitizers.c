/* AddressSanitizer refuses to start behind a preloaded library. `heddle run` allows that in
 * ASAN_OPTIONS, but a script may set the variable anew. A program's own definition comes first. */
#include "core/base/attributes.h"

HD_EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
