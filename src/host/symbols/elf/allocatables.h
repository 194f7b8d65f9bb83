/* Tells Fortran's allocatable arrays, which cannot be lost, from its pointers, by DWARF. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

typedef enum {
    HD_ARRAY_ALLOCATABLE = DW_AT_allocated,
    HD_ARRAY_POINTER = DW_AT_associated,
} hd_array_kind;

/* False too for a unit of another language. */
bool hd_unit_has_arrays(Dwarf_Die *unit, hd_array_kind kind);

/* Is this line of the unit an ALLOCATE statement that names pointer arrays, and no allocatable? */
bool hd_line_allocates_pointer(Dwarf_Die *unit, const char *line);

/* Does the executable or library call gfortran's runtime? This needs no debug data. */
bool hd_file_has_fortran(const char *path);
