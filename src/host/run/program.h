/* What can be known of a command before it runs. */
#pragma once

#include "host/util/error.h"

/* Finds a command as a shell would. On failure, `status` is 126 or 127, as env(1) gives. */
char *hd_program_find(const char *name, int *status, GError **error);

/* False if the loader would not preload a library into the program at `path`. */
bool hd_program_check(const char *path, GError **error);

/* The word of `command` that names the user's own program, behind any launchers and wrappers.
 * It is a guess, good for a file name or a hint. */
const char *hd_program_guess(char *const *command);
