/* Shows what the gdbs of a session have said. */
#pragma once

#include "host/debug/session.h"

/* Prints and forgets what `gdbs` have answered to `command`, which is NULL if it is not known. */
void hd_session_print(hd_session *session, const GPtrArray *gdbs, const char *command);

/* Whether a gdb that is not busy has said something unasked. */
bool hd_session_has_news(const hd_session *session);
void hd_session_print_news(hd_session *session);
