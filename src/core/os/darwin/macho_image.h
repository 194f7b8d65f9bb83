/* An hd_loaded_image that is Mach-O. Needs no header of macOS, so that it can be tested anywhere.
 * Signal-safe. */
#pragma once

#include "core/os/loaded_image.h"
#include "core/os/macho.h"

/* From the header at `address`, which may be vanishing. One caller at a time. */
bool hd_macho_describe(hd_loaded_image *image, uintptr_t address);

/* These read the image directly. */
hd_macho hd_macho_of(const hd_loaded_image *image);

/* The function around `address`, in memory; empty if it is not known. */
hd_address_range hd_macho_image_function(const hd_loaded_image *image, uintptr_t address);

/* Is `address` in a function at which the system starts a thread? */
bool hd_macho_image_starts_threads(const hd_loaded_image *image, uintptr_t address);
