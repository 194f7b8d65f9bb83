#include "host/debug/printing.h"

#include "host/debug/values/whole_values.h"

void hd_session_print(hd_session *session, const GPtrArray *gdbs, const char *command)
{
    g_autoptr(hd_answers) answers = hd_answers_new();
    bool compared = hd_take_whole_answers(session, gdbs, command, answers);
    hd_debug_target_make_room(session->target);
    hd_text text = hd_text_for(stdout);
    hd_answers_print(answers, &text);
    if (!compared)
        hd_say(
            "values that look equal are not merged, since what \"...\" hides could not be read: it "
            "is too large, is gone, or needs an expression to be run again.\n"
            "Use `compare` for a large array, and `print` for any other value.");
}

static GPtrArray *with_news(const hd_session *session)
{
    GPtrArray *gdbs = g_ptr_array_new();
    for (guint i = 0; i < session->gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(session->gdbs, i);
        if (!gdb->busy && gdb->answer->len > 0)
            g_ptr_array_add(gdbs, gdb);
    }
    return gdbs;
}

bool hd_session_has_news(const hd_session *session)
{
    g_autoptr(GPtrArray) gdbs = with_news(session);
    return gdbs->len > 0;
}

void hd_session_print_news(hd_session *session)
{
    g_autoptr(GPtrArray) gdbs = with_news(session);
    hd_session_print(session, gdbs, NULL);
}
