/* POSIX access lists, under which a file's mode no longer says who may use it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool hd_access_list_exists(int file);

/* Whether the path has a list that withholds `right`, such as S_IROTH, from some user or group. */
bool hd_access_list_withholds(const char *path, mode_t right);
