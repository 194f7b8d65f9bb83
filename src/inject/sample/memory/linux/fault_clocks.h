/* The clocks that signal a thread every so many page faults. Signal-safe. */
#pragma once

#include "inject/runtime/thread.h"

/* Their signal is that of the precise clock, and differs only in its descriptor. */
bool hd_is_fault_clock(hd_thread *self, int descriptor);
