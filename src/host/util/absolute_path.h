/* Paths that stay right when the current folder changes. */
#pragma once

/* To be freed. Unlike g_canonicalize_filename it leaves ".." to the kernel, which follows links. */
char *hd_absolute_path(const char *path);

/* Where a symbolic link leads, or else a copy of the path. */
char *hd_follow_link(const char *path);
