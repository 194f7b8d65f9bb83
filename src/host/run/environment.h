/* Edits the environment that a job is to start with. */
#pragma once

#include "host/util/error.h"

/* A NULL value removes the variable. */
void hd_environment_set(GStrv *environment, const char *name, const char *value);

/* Whether the loader could preload heddle's library of this name. */
bool hd_preload_check(const char *name, GError **error);

/* Puts that library ahead of all others, unless it is preloaded already. */
void hd_preload(GStrv *environment, const char *name);
