/* gdb cuts long values short, so equal answers do not show equal values. Each such value is printed
 * once more, whole and unseen, and only that decides which ranks are merged. */
#pragma once

#include "host/debug/answers.h"
#include "host/debug/session.h"

/* Moves what `gdbs` have said to `answers`, with the first differences under each cut value.
 * `command` may be NULL. False if answers that look equal stay apart for want of a whole value. */
bool hd_take_whole_answers(hd_session *session, const GPtrArray *gdbs, const char *command,
                           hd_answers *answers);
