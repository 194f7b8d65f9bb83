#include "host/debug/rank_files.h"

#include "host/debug/questions.h"
#include "host/debug/running.h"

#include <string.h>

/* The start of a line, and the commands that run another. */
#define START                                                                               \
    "^[ \\t]*(?:w(?:ith)? .*? -- +|(?:(?:thread|frame) +apply|taas|faas) +(?:(?:all|level|" \
    "[-\\d.]+|-[a-z]+) +)*)*"
#define LOGGING "set +log\\w* +"
#define YES "(?: +(?:on|1|y\\w*|e\\w*))? *$"

/* The match is the file's name. gdb takes any abbreviation that is not ambiguous. */
static const char file_name[] =
    START "(?:(?:du(?:mp?)?|app(?:e|en|end)?) +(?:(?:[bist]|ve)\\w* +)?[mv]\\w* +\\K\\S+"
          "|(?:gcore|gcor|gco|gen[-a-z]*|sav(?:e +|e-| +)[bt]\\w*|tsave(?: +-\\w+)*"
          "|rec(?:ord)? +(?:full +)?sav?e?|" LOGGING "(?:f\\w*|on)"
          "|(?:mt|maint\\w*) +print +(?:[mp]?symbols(?: +-\\w+ +\\S+)*(?: +--)?"
          "|(?:raw-|cooked-|remote-)?registers|register-groups|architecture))"
          " +\\K[^-=\\s](?:.*\\S)?)";
static const char nameless_core[] = START "(?:gcore|gcor|gco|gen[-a-z]*)\\K *$";
static const char log_start[] = START LOGGING "(?:on *$|e\\w*" YES ")";
static const char log_redirection[] = START LOGGING "r\\w*" YES;

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
}

static bool has(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = compile(pattern);
    return g_regex_match(regex, text, 0, NULL);
}

bool hd_command_writes_files(const char *text)
{
    return has(file_name, text) || has(nameless_core, text) || has(log_start, text) ||
           has(log_redirection, text);
}

/* The extension stays last, since other tools go by it. A device is shared as it is. */
static char *name_for(const char *name, const char *rank)
{
    if (g_str_has_prefix(name, "/dev/") && !g_str_has_prefix(name, "/dev/shm/"))
        return g_strdup(name);
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    const char *end = name + strlen(name), *dot = strrchr(base, '.');
    if (dot && dot > base)
        end = dot;
    else if (*name == '"' || *name == '\'')
        end--;
    return g_strdup_printf("%.*s.rank%s%s", (int)(end - name), name, rank, end);
}

/* Adds the names that it has changed to `names`, unless that is NULL. */
static char *command_for(const char *text, const char *rank, GPtrArray *names)
{
    g_autoptr(GRegex) nameless = compile(nameless_core);
    g_autoptr(GRegex) named = compile(file_name);
    g_autofree char *full = g_regex_replace_literal(nameless, text, -1, 0, " core", 0, NULL);
    GString *command = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int done = 0;
    for (g_regex_match(named, full, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        g_autofree char *name = g_match_info_fetch(match, 0);
        g_autofree char *own = name_for(name, rank);
        g_string_append_printf(command, "%.*s%s", start - done, full + done, own);
        done = end;
        if (names && strcmp(name, own) != 0)
            g_ptr_array_add(names, g_steal_pointer(&own));
    }
    return g_string_free(g_string_append(command, full + done), FALSE);
}

/* The log's name may be gdb's default, or come from a .gdbinit. */
static void separate_logs(hd_session *session, const GPtrArray *gdbs, GPtrArray *names)
{
    g_autoptr(GArray) shown = hd_gdb_questions_new();
    for (guint i = 0; i < gdbs->len; i++)
        hd_gdb_questions_add(shown, HD_GDB_AT(gdbs, i), "-gdb-show logging file");
    hd_gdb_questions_ask(session, shown, G_MAXINT64);
    g_autoptr(GArray) renamed = hd_gdb_questions_new();
    for (guint i = 0; i < gdbs->len; i++) {
        const char *name = hd_mi_text(HD_GDB_QUESTION_AT(shown, i)->result, "value");
        guint users = 0;
        for (guint k = 0; name && k < gdbs->len; k++)
            users +=
                g_strcmp0(name, hd_mi_text(HD_GDB_QUESTION_AT(shown, k)->result, "value")) == 0;
        if (users < 2)
            continue;
        g_autofree char *rank = g_strdup_printf("%d", HD_GDB_AT(gdbs, i)->rank);
        g_autofree char *own = name_for(name, rank);
        hd_gdb_questions_add(renamed, HD_GDB_AT(gdbs, i), "set logging file %s", own);
        if (renamed->len == 1 && strcmp(name, own) != 0)
            g_ptr_array_add(names, name_for(name, "N"));
    }
    hd_gdb_questions_ask(session, renamed, G_MAXINT64);
}

static void tell_names(const GPtrArray *gdbs, GPtrArray *names)
{
    bool any_done = false, any_remote = false;
    for (guint i = 0; i < gdbs->len; i++) {
        any_done |= !HD_GDB_AT(gdbs, i)->failed;
        any_remote |= HD_GDB_AT(gdbs, i)->host != NULL;
    }
    for (guint i = 0; any_done && i < names->len; i++)
        hd_say("the file of rank N is %s%s.", (const char *)names->pdata[i],
               any_remote ? ", on that rank's host" : "");
}

void hd_run_writing_command(hd_session *session, const GPtrArray *gdbs, const char *text)
{
    if (has(log_redirection, text)) {
        hd_say("gdb's output cannot be redirected, since heddle reads it.\n"
               "`set logging enabled on` alone writes a copy.");
        return;
    }
    if (hd_rank_set_size(session->selected) < 2) {
        hd_run_command(session, gdbs, text, HD_MOTION_UNKNOWN);
        return;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (has(log_start, text))
        separate_logs(session, gdbs, names);
    g_free(command_for(text, "N", names));
    for (guint i = 0; i < gdbs->len; i++) {
        g_autofree char *rank = g_strdup_printf("%d", HD_GDB_AT(gdbs, i)->rank);
        g_autofree char *command = command_for(text, rank, NULL);
        hd_gdb_command(HD_GDB_AT(gdbs, i), "%s", command);
    }
    hd_run_command(session, gdbs, NULL, HD_MOTION_UNKNOWN);
    tell_names(gdbs, names);
}
