#include "host/debug/questions.h"

#define HARMLESSLY "with may-call-functions off -- with may-write-memory off -- "

static void clear_question(void *data)
{
    hd_gdb_question *question = data;
    g_free(question->command);
    g_free(question->reply);
    json_decref(question->result);
}

GArray *hd_gdb_questions_new(void)
{
    GArray *questions = g_array_new(FALSE, FALSE, sizeof(hd_gdb_question));
    g_array_set_clear_func(questions, clear_question);
    return questions;
}

guint hd_gdb_questions_add(GArray *questions, hd_gdb *gdb, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    hd_gdb_question question = {.gdb = gdb, .command = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    if (gdb->busy)
        question.reply = g_strdup("");
    g_array_append_val(questions, question);
    return questions->len - 1;
}

static void send_question(hd_gdb_question *question)
{
    hd_gdb *gdb = question->gdb;
    question->sent = true;
    question->had_failed = gdb->failed;
    question->start = gdb->answer->len;
    if (*question->command == '-')
        hd_gdb_request(gdb, question->command);
    else
        hd_gdb_command(gdb, HARMLESSLY "%s", question->command);
}

/* What a gdb says as it loses its rank is left for the user. */
static void take_reply(hd_gdb_question *question)
{
    hd_gdb *gdb = question->gdb;
    if (!question->sent || !gdb->attached || gdb->busy) {
        question->reply = g_strdup("");
        return;
    }
    question->answered = !gdb->failed;
    question->reply = g_strstrip(g_strdup(gdb->answer->str + question->start));
    question->result = g_steal_pointer(&gdb->result);
    g_string_truncate(gdb->answer, question->start);
    gdb->failed = question->had_failed;
}

/* Returns whether any reply is still to come. */
static bool advance(GArray *questions, bool giving_up)
{
    bool open = false;
    for (guint i = 0; i < questions->len; i++) {
        hd_gdb_question *question = HD_GDB_QUESTION_AT(questions, i);
        if (!question->reply && !question->gdb->busy) {
            if (question->sent || giving_up || !question->gdb->attached)
                take_reply(question);
            else
                send_question(question);
        }
        open |= !question->reply;
    }
    return open;
}

static void interrupt_open(const GArray *questions)
{
    for (guint i = 0; i < questions->len; i++) {
        const hd_gdb_question *question = HD_GDB_QUESTION_AT(questions, i);
        if (question->sent && !question->reply && question->gdb->busy)
            hd_gdb_interrupt(question->gdb);
    }
}

bool hd_gdb_questions_ask(hd_session *session, GArray *questions, int64_t deadline)
{
    hd_debug_target *target = session->target;
    bool giving_up = g_get_monotonic_time() >= deadline;
    while (target->end_status < 0 && advance(questions, giving_up)) {
        hd_session_step(session);
        if (target->interrupted || (!giving_up && g_get_monotonic_time() >= deadline)) {
            interrupt_open(questions);
            giving_up = true;
        }
        target->interrupted = false;
    }
    for (guint i = 0; i < questions->len; i++) {
        if (!HD_GDB_QUESTION_AT(questions, i)->reply)
            take_reply(HD_GDB_QUESTION_AT(questions, i));
    }
    return !giving_up && target->end_status < 0;
}

bool hd_expression_only_reads(const char *expression)
{
    return !g_regex_match_simple("\\+\\+|--|<<=|>>=|(?<![=!<>])=(?!=)|\\$_\\w+\\s*\\(|\\n",
                                 expression, 0, 0);
}
