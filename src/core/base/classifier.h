/* What a library is, going by the name of its file. Signal-safe. */
#pragma once

#include <stdbool.h>

/* Is `name` the library `stem`, as "libgomp.so.1" and "libgomp-a34b3233.so.1" are "libgomp"? */
bool hd_library_is(const char *name, const char *stem);

/* MPI's own library, a binding of it, or a component. */
bool hd_library_is_mpi(const char *name);

/* The same, or what MPI uses for its network or its start. */
bool hd_library_serves_mpi(const char *name);
