/* Why a process could not be read or stopped: the cause, and on a second line the cure.
 * The texts call the process "it", so that equal causes can be told once for many ranks. */
#pragma once

#include <sys/types.h>

/* `code` is the errno of the attempt. */
char *hd_explain_unreadable(pid_t pid, int code);
char *hd_explain_unstoppable(pid_t thread, int code);
