/* What in a Mach-O program keeps dyld from inserting a library. Needs no header of macOS. */
#pragma once

#include "core/os/macho.h"

/* The cause and the cure, to follow "cannot sample PROGRAM: "; NULL if nothing is seen.
 * `processor` is the one that heddle's library is built for. */
const char *hd_macho_obstacle(hd_cursor file, uint32_t processor);
