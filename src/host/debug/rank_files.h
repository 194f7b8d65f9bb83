/* gdb's commands that write a file. The gdbs of several ranks would overwrite each other, so each
 * gets a name of its own: out.bin becomes out.rank2.bin. */
#pragma once

#include "host/debug/session.h"

/* `text` is a line, or a whole block. */
bool hd_command_writes_files(const char *text);

/* Runs such a command, and prints the answers and the names of the files. */
void hd_run_writing_command(hd_session *session, const GPtrArray *gdbs, const char *text);
