/* Which definitions a library that was opened with RTLD_LOCAL can see. It is worked out from the
 * libraries' own tables, since dlopen would run their constructors ahead of their turn. */
#pragma once

#include <stdbool.h>

/* Is a definition of `name`, other than heddle's, among all that is needed by the library at
 * `index`, or by a library that needs that one? True also if there is no memory to tell.
 * The caller sees to it that no library is unloaded meanwhile. */
bool hd_local_scope_defines(int index, const char *name);
