/* Shows handles in the log: each has a name such as "datatype#3", which no other handle of the
 * process ever has, and a call's entry says which handles the call ended. */
#pragma once

#include "inject/mpi/state/decode.h"

typedef enum {
    HD_NOTE_ENDS,
    HD_NOTE_LEAKS,
} hd_note_verb;

typedef bool hd_handle_namer(hd_string_builder *text, heddle_mpi_type type, heddle_mpi_handle value,
                             bool is_result);
void hd_log_notes_start(hd_handle_namer *name_handle);

void hd_log_add_name(hd_string_builder *text, const char *noun, uint64_t number);

/* For the entry of the calling thread's current call. */
void hd_log_note(hd_note_verb verb, const char *noun, uint64_t number);
