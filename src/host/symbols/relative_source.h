/* Source files that debug data names by a relative path, as after -ffile-prefix-map=$PWD=.,
 * or by a path on the machine where a package was built. */
#pragma once

/* The name under which heddle knows a source file of `module`, to be freed. For the user's code it
 * is absolute if the file is found. It starts with ./ or ../ only for the system's code. */
char *hd_source_file_name(const char *module, const char *file);
