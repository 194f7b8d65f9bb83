/* Only `heddle stacks` and `heddle debug` ask for these, and macOS has neither. */
#include "host/util/subprocess_setup.h"

void hd_end_with_parent(void)
{
}

void hd_fix_addresses(void)
{
}
