/* `heddle run` keeps an idle process to tell where signals went. Signal-safe. */
#pragma once

#include <stdbool.h>

/* Ends the witness of the `heddle run` above this process, and waits until the kernel no longer
 * counts it. That command starts another later. False if there is none. */
bool hd_witness_dismiss(void);
