/* Tells what the operating system's packages install from what a user builds. */
#pragma once

#include <stdbool.h>

/* `path` is that of an executable or a library. */
bool hd_is_systems_module(const char *path);
