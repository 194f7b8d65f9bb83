/* Tells Fortran's allocatable arrays, which cannot be lost, from its pointers, by DWARF.
 * Both functions answer even if the file cannot be opened, and then set `error` too. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

/* Can the block that a call of the allocator returns have gone to an allocatable that lasts as long
 * as the main program? `call` is the call's last byte in `unit`, which describes the file `module`.
 * False for another language. */
bool hd_call_may_fill_allocatable(Dwarf_Die *unit, const char *module, Dwarf_Addr call,
                                  GError **error);

/* Does the executable or library call gfortran's runtime? This needs no debug data. */
bool hd_file_has_fortran(const char *path, GError **error);
