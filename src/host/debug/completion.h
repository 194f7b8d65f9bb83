/* What Tab offers from the gdbs. In an expression the program's own variables come first, since
 * gdb's own list buries them under the symbols, types and files of every library. */
#pragma once

#include "host/debug/session.h"

/* Adds the whole lines that `start` may become to `lines`. `gdbs` are not busy. */
void hd_add_completions(hd_session *session, const GPtrArray *gdbs, const char *start,
                        GPtrArray *lines);
