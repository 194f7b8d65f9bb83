/* From a linker's symbol to the name in the source. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Drops the version and the marks of a compiler's clone, and decodes C++ and Fortran. A C++ name
 * keeps its scopes and template arguments, but not its parameters or result. `fortran` says that
 * the code is Fortran's, so that a last underscore is the compiler's. */
char *hd_source_name(const char *symbol, bool fortran);

/* Tells C++ overloads apart, and is the same for a function and its clones. 0 for other symbols. */
uint64_t hd_symbol_identity(const char *symbol);

/* Whether it is the second part of a function that gcc has split. */
bool hd_symbol_is_split_part(const char *symbol);

/* Where the mark of an OpenMP construct's body starts in a symbol or name; NULL if it has none. */
const char *hd_outlined_mark(const char *name);
