/* The addresses of named variables and functions in other processes. */
#pragma once

#include "host/attach/read/target.h"

/* Remembers what each file defines, since the ranks of a job share their files. */
typedef GHashTable hd_variables;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_variables, g_hash_table_unref)

hd_variables *hd_variables_new(void);

/* 0 if no module defines it. The executable's definition comes first, as it does for the loader. */
uint64_t hd_variable_address(hd_variables *variables, hd_target *target, const char *name);

bool hd_variable_read(hd_variables *variables, hd_target *target, const char *name, void *value,
                      size_t size);
