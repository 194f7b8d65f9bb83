/* Starts measuring a process: as it is loaded, and again in the child of a fork. */
#pragma once

#include "core/format/options.h"
#include "inject/runtime/thread.h"

/* For wrappers that other libraries' constructors can reach before heddle's own has run. */
void hd_start_once(void);

/* In the child of a fork, once libc's and the program's fork handlers have run. `stack` is that of
 * the thread that forked. */
void hd_start_forked(hd_stack_bounds stack);

/* A run option in canonical form, or NULL. Read it at start-up: the environment is the program's.
 */
const char *hd_option(hd_option_id id);
