/* How a session takes ranks in, and lets them go. */
#pragma once

#include "host/debug/session.h"

/* Attaches to the chosen ranks. False if that worked for none; the cause has been told. */
bool hd_session_open(hd_session *session);

/* Takes in ranks that came late, or the next program of a rank's script. */
void hd_session_admit(hd_session *session);

/* Lets the ranks run on by themselves. */
void hd_session_detach(hd_session *session, const GPtrArray *gdbs);

/* Ends every gdb. It kills the ranks of a started job whose end has been called for, and detaches
 * from any others. */
void hd_session_close(hd_session *session);
