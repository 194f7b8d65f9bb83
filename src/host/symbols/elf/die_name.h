/* The name of a function in DWARF, spelled as hd_source_name spells its symbol. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The entry that all inlined and compiled copies of a function refer to. */
Dwarf_Die hd_die_origin(Dwarf_Die *function);

/* NULL if it has no name. */
char *hd_die_name(Dwarf_Die *function);

bool hd_die_is_fortran(Dwarf_Die *die);

/* The value of an attribute, or 0. */
Dwarf_Word hd_die_number(Dwarf_Die *die, unsigned attribute);
