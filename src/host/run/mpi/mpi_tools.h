/* From the names given to --tool to the plan of core/format/mpi_plan.h. */
#pragma once

#include "core/format/mpi_plan.h"
#include "host/util/error.h"

/* Folders, joined by colons, in which names are looked up before heddle's own. */
#define HD_VARIABLE_TOOL_PATH "HEDDLE_TOOL_PATH"

/* Finds and checks every build of every tool. The plan is to be freed. */
char *hd_mpi_tools_plan(char *const *names, GError **error);

/* Passes the tool at `*plan`, whose name is `name`, and picks its build for `mpi`. If there is
 * none, the error says what the tool offers. */
bool hd_mpi_tools_choose(const char **plan, const char *name, const heddle_mpi_identity *mpi,
                         hd_mpi_build *build, GError **error);

/* The names that --tool finds on its path, as a NULL-terminated array to be freed. */
char **hd_mpi_tools_installed(void);
