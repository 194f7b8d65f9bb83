#include "host/debug/build_notice.h"

#include "host/debug/answers.h"

#include <string.h>

/* From what gdb's `info source` and `info scope` say about a function.
 * gcc records its flags. clang does not, but its variables show what was done to them. */
static bool looks_optimised(const char *description)
{
    const char *producer = strstr(description, "Producer is GNU ");
    if (!producer)
        return strstr(description, " is multi-location") ||
               strstr(description, " is optimized out");
    const char *level = g_strrstr_len(producer, (gssize)strcspn(producer, "\n"), " -O");
    return level && level[3] != '0' && level[3] != 'g';
}

static void ask(hd_session *session, const GPtrArray *gdbs, const char *command)
{
    for (guint i = 0; i < gdbs->len; i++)
        hd_gdb_command(HD_GDB_AT(gdbs, i), "%s", command);
    hd_session_await(session, gdbs);
}

void hd_look_at_build(hd_session *session, const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++)
        g_string_truncate(HD_GDB_AT(gdbs, i)->answer, 0);
    ask(session, gdbs, "info line main");
    g_autoptr(GPtrArray) described = g_ptr_array_new();
    g_autoptr(hd_rank_set) bare = hd_rank_set_new();
    for (guint i = 0; i < gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(gdbs, i);
        if (strstr(gdb->answer->str, "Line "))
            g_ptr_array_add(described, gdb);
        else
            hd_rank_set_add(bare, gdb->rank);
    }
    ask(session, described, "list main");
    for (guint i = 0; i < described->len; i++)
        g_string_truncate(HD_GDB_AT(described, i)->answer, 0);
    ask(session, described, "info source");
    ask(session, described, "info scope main");
    g_autoptr(hd_rank_set) optimised = hd_rank_set_new();
    for (guint i = 0; i < described->len; i++) {
        if (looks_optimised(HD_GDB_AT(described, i)->answer->str))
            hd_rank_set_add(optimised, HD_GDB_AT(described, i)->rank);
    }
    if (session->told_about_build || (bare->len == 0 && optimised->len == 0))
        return;
    session->told_about_build = true;
    g_autofree char *label = hd_rank_set_label(bare->len ? bare : optimised);
    hd_say("the program of %s was built %s.\nFor debugging, build it with -g -O0.", label,
           bare->len ? "without -g, so it has no lines or variables"
                     : "with optimisation, so steps jump about and variables may be missing");
}
