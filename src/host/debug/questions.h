/* What heddle asks the gdbs for itself. The user sees none of it, and a question can neither call
 * the program's functions nor write to its memory. */
#pragma once

#include "host/debug/session.h"

typedef struct {
    hd_gdb *gdb;
    char *command;
    bool answered; /* without an error */
    char *reply;   /* what gdb printed, which may be its error; never NULL once asked */
    json_t *result;

    bool sent, had_failed;
    gsize start;
} hd_gdb_question;

#define HD_GDB_QUESTION_AT(questions, i) (&g_array_index(questions, hd_gdb_question, i))

GArray *hd_gdb_questions_new(void);

/* A command that starts with "-" is one of the machine interface. Returns its position. */
guint hd_gdb_questions_add(GArray *questions, hd_gdb *gdb, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Asks those that have no reply yet; the gdbs work at the same time. A busy gdb is not asked.
 * False if Ctrl-C, the end of the session or the monotonic `deadline` came first. */
bool hd_gdb_questions_ask(hd_session *session, GArray *questions, int64_t deadline);

/* Whether the text of an expression has no assignment, increment or call of gdb's own functions.
 * Those could change gdb's variables or a register, which a question does not protect. */
bool hd_expression_only_reads(const char *expression);
