/* Recognises a threading runtime that was linked statically, where no agent can reach it. */
#pragma once

#include "core/unwind/modules.h"

/* What to tell the user if the module holds one, else NULL. It searches each module only once.
 * A thread is about to run its `routine`, so it stays loaded. */
const char *hd_embedded_runtime(const hd_module *module, uintptr_t routine);
