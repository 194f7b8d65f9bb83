/* The kernel's own library, which it maps into every process. Signal-safe. */
#pragma once

#include <stdint.h>

/* The address of one of its functions, or 0. */
uintptr_t hd_vdso_function(const char *name);
