/* Finds the definitions that heddle's names stand in front of. Enters the loader. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The definition of `name` that code at `caller` would reach without heddle, or failing that any
 * other, or NULL. Its library stays loaded from then on. `scope`, if not NULL, receives a handle
 * under which hd_definition_in() finds its siblings. */
void *hd_definition_for(const char *name, uintptr_t caller, void **scope);
void *hd_definition_in(const char *name, void *scope);

/* Might code at `caller` find `name` outside the global scope? It keeps nothing loaded. */
bool hd_is_defined_locally_for(const char *name, const void *caller);

bool hd_is_own_address(const void *address);
