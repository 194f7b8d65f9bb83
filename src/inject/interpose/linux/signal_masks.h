/* The tick signal stays unblocked, while the program sees the mask that it set. Signal-safe. */
#pragma once

#include <stdbool.h>

/* On a new thread: lets ticks through, whatever mask it inherited. `blocked` is what the program
 * believes of the tick signal. */
void hd_signals_admit_ticks(bool blocked);
bool hd_signals_tick_seems_blocked(void);

/* Before an exec: blocks the tick signal if the program believes it to be, for the next image. */
void hd_signals_make_mask_true(void);
