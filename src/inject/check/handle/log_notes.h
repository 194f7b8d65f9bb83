/* Shows handles in the log: each has a name such as "datatype#3", which no other handle of the
 * process ever has, and a call's entry says which handles the call ended. */
#pragma once

#include "inject/mpi/entry/tool.h"

typedef enum {
    HD_NOTE_ENDS,
    HD_NOTE_LEAKS,
} hd_note_verb;

void hd_log_notes_start(void);

/* For the entry of the calling thread's current call. */
void hd_log_note(hd_note_verb verb, heddle_mpi_type type, uint64_t number);
