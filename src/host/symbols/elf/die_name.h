/* The name of a function in DWARF, spelled as hd_source_name spells its symbol. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The entry that all inlined and compiled copies of a function refer to. */
Dwarf_Die hd_die_origin(Dwarf_Die *function);

/* NULL if it has no name. */
char *hd_die_name(Dwarf_Die *function);

bool hd_die_is_fortran(Dwarf_Die *die);

/* The symbol that the entry names, or NULL. */
const char *hd_die_linkage_name(Dwarf_Die *die);
/* The line and column of its declaration, as one number that rises through the source. */
uint64_t hd_die_position(Dwarf_Die *die);
/* Its type, without qualifiers and typedefs. False if it has none. */
bool hd_die_type(Dwarf_Die *die, Dwarf_Die *type);

/* The value of an attribute, or 0. */
Dwarf_Word hd_die_number(Dwarf_Die *die, unsigned attribute);
