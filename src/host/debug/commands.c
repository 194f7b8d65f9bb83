#include "host/debug/commands.h"

#include "host/debug/answers.h"
#include "host/debug/attaching.h"
#include "host/debug/completion.h"
#include "host/debug/places.h"
#include "host/debug/rank_files.h"
#include "host/debug/running.h"
#include "host/debug/values/compare.h"
#include "host/util/values.h"

#include <string.h>

typedef struct {
    const char *name;
    size_t shortest; /* of the abbreviations that gdb takes for it */
    const char *alias;
    hd_motion motion;
    /* NULL leaves it to gdb, and so does a false result. */
    bool (*run)(hd_session *session, const char *rest);
} command;

static GPtrArray *selected(hd_session *session, bool running)
{
    g_autoptr(GPtrArray) all = hd_session_gdbs(session, session->selected);
    GPtrArray *some = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        if (HD_GDB_AT(all, i)->busy == running)
            g_ptr_array_add(some, HD_GDB_AT(all, i));
    }
    return some;
}

/* The selected ranks that can take a command. It tells of those that cannot. */
static GPtrArray *addressed(hd_session *session)
{
    g_autoptr(GPtrArray) running = selected(session, true);
    g_autoptr(hd_rank_set) ranks = hd_ranks_of(running);
    g_autofree char *label = hd_rank_set_label(ranks);
    GPtrArray *stopped = selected(session, false);
    if (running->len > 0)
        hd_say("not sent to %s, still running.\nUse `interrupt` or `wait` first.", label);
    else if (stopped->len == 0)
        hd_say("no selected rank is under the debugger any more.\n`ranks all` selects the others.");
    return stopped;
}

static void show_ranks(hd_session *session)
{
    for (guint i = 0; i < session->gdbs->len; i++) {
        const hd_gdb *gdb = HD_GDB_AT(session->gdbs, i);
        const char *state = !gdb->attached ? "gone" : gdb->busy ? "running" : "stopped";
        g_autofree char *host = hd_printable(gdb->host ? gdb->host : g_get_host_name());
        printf("%c rank %-4d %-8s process %d on %s\n",
               hd_rank_set_contains(session->selected, gdb->rank) ? '*' : ' ', gdb->rank, state,
               gdb->pid, host);
    }
}

static bool select_ranks(hd_session *session, const char *list)
{
    if (!*list) {
        show_ranks(session);
        return true;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(hd_rank_set) debugged = hd_ranks_of(session->gdbs);
    g_autoptr(hd_rank_set) wanted = g_ascii_strcasecmp(list, "all") == 0
                                        ? hd_ranks_of(session->gdbs)
                                        : hd_rank_set_parse("ranks", list, &error);
    g_autofree char *spelled = hd_rank_set_format(debugged);
    uint64_t count = hd_rank_set_size(debugged);
    if (wanted)
        hd_rank_set_add_all(debugged, wanted);
    if (error)
        hd_say("%s", error->message);
    else if (hd_rank_set_size(debugged) > count)
        hd_say("not all of %s are under the debugger.\nChoose among %s.", list, spelled);
    else
        hd_rank_set_add_all(g_array_set_size(session->selected, 0), wanted);
    return true;
}

static bool backtrace(hd_session *session, const char *rest)
{
    if (*rest)
        return false;
    g_autoptr(GPtrArray) gdbs = addressed(session);
    for (guint i = gdbs->len; session->target->job && i > 0; i--) {
        if (HD_GDB_AT(gdbs, i - 1)->has_run)
            continue;
        g_string_append(HD_GDB_AT(gdbs, i - 1)->answer, "stopped before main");
        g_ptr_array_remove_index(gdbs, i - 1);
    }
    hd_print_merged_stacks(gdbs);
    return true;
}

static bool compare(hd_session *session, const char *rest)
{
    g_autoptr(GPtrArray) gdbs = addressed(session);
    hd_compare_array(session, gdbs, rest);
    return true;
}

/* MAIN__ is the main program of gfortran and Intel Fortran. */
static void start_ranks(hd_session *session, const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++)
        hd_gdb_request(HD_GDB_AT(gdbs, i), "-break-insert -t MAIN__");
    hd_session_await(session, gdbs);
    for (guint i = 0; i < gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(gdbs, i);
        g_string_truncate(gdb->answer, 0);
        /* The machine interface has --qualified only from gdb 11 on. */
        if (gdb->failed)
            hd_gdb_command(gdb, "with breakpoint pending off -- tbreak -qualified main");
    }
    hd_session_await(session, gdbs);
    /* Without a main, as in a stripped program, the rank would run away. */
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (guint i = 0; i < gdbs->len; i++) {
        hd_gdb *gdb = HD_GDB_AT(gdbs, i);
        if (gdb->failed)
            continue;
        g_string_truncate(gdb->answer, 0);
        g_ptr_array_add(ready, gdb);
    }
    hd_run_command(session, ready, "continue", HD_MOTION_FREE);
}

static bool all_before_main(const hd_session *session, const GPtrArray *gdbs)
{
    for (guint i = 0; i < gdbs->len; i++) {
        if (HD_GDB_AT(gdbs, i)->has_run)
            return false;
    }
    return session->target->job && gdbs->len > 0;
}

/* gdb's own `run` and `start` would put a process outside the job in the rank's place. */
static bool begin(hd_session *session, const char *rest, bool to_main)
{
    g_autoptr(GPtrArray) gdbs = addressed(session);
    if (*rest || !all_before_main(session, gdbs))
        hd_say("a rank cannot be started again, or with other arguments.\n"
               "Use `continue`, or quit and start the job anew.");
    else if (to_main)
        start_ranks(session, gdbs);
    else
        hd_run_command(session, gdbs, "continue", HD_MOTION_FREE);
    return true;
}

static bool run(hd_session *session, const char *rest)
{
    return begin(session, rest, false);
}

static bool start(hd_session *session, const char *rest)
{
    return begin(session, rest, true);
}

static bool first_step(hd_session *session, G_GNUC_UNUSED const char *rest)
{
    g_autoptr(GPtrArray) gdbs = selected(session, false);
    return all_before_main(session, gdbs) && begin(session, "", true);
}

static bool wait_for_ranks(hd_session *session, G_GNUC_UNUSED const char *rest)
{
    g_autoptr(GPtrArray) gdbs = selected(session, true);
    hd_run_command(session, gdbs, NULL, HD_MOTION_UNKNOWN);
    return true;
}

static bool interrupt(hd_session *session, const char *rest)
{
    g_autoptr(GPtrArray) running = selected(session, true);
    session->target->interrupted = running->len > 0;
    return wait_for_ranks(session, rest);
}

static bool detach(hd_session *session, const char *rest)
{
    if (*rest)
        return false;
    g_autoptr(GPtrArray) gdbs = addressed(session);
    hd_session_detach(session, gdbs);
    return true;
}

static bool feed(hd_session *session, const char *text)
{
    g_autoptr(GError) error = NULL;
    if (!session->target->job)
        hd_say("a job that was joined keeps its own stdin.");
    else if (!hd_held_job_feed(session->target->job, text, &error))
        hd_say("%s", error->message);
    return true;
}

static bool input(hd_session *session, const char *rest)
{
    g_autofree char *line = g_strconcat(rest, "\n", NULL);
    return feed(session, line);
}

static bool end_input(hd_session *session, G_GNUC_UNUSED const char *rest)
{
    return feed(session, NULL);
}

static bool quit(hd_session *session, const char *rest)
{
    g_autoptr(GError) error = NULL;
    int64_t status = 0;
    if (*rest && !hd_parse_integer("quit", rest, 0, 255, &status, &error))
        hd_say("%s", error->message);
    else
        session->target->end_status = (int)status;
    return true;
}

/* The shell would otherwise read the commands that are meant for gdb. */
static bool shell(hd_session *session, const char *rest)
{
    g_autoptr(GPtrArray) gdbs = addressed(session);
    g_autofree char *line = g_strconcat("shell exec </dev/null; ", rest, NULL);
    hd_run_command(session, gdbs, line, HD_MOTION_UNKNOWN);
    return true;
}

/* These would take the commands that are meant for gdb as their input, and never end. */
static bool refuse_dialogue(G_GNUC_UNUSED hd_session *session, G_GNUC_UNUSED const char *rest)
{
    hd_say("that command needs a terminal of its own, which the ranks' gdbs do not have.\n"
           "Start with --with tui or --with xterm to use it.");
    return true;
}

static bool python_prompt(hd_session *session, const char *rest)
{
    return !*rest && refuse_dialogue(session, rest);
}

static bool help(G_GNUC_UNUSED hd_session *session, const char *rest)
{
    if (*rest)
        return false;
    puts("Every gdb command goes to the selected ranks; `help COMMAND` describes it. Besides:\n"
         "  ranks [LIST|all]  select ranks, such as 0,4-7; alone, list them\n"
         "  bt                the stacks, merged; `where` gives gdb's own\n"
         "  compare ARRAY     each rank's minimum, maximum and NaNs, and where the ranks differ\n"
         "  start             run to the first line of the program\n"
         "  continue &        run in the background; then `interrupt` or `wait`\n"
         "  input TEXT        send a line to the job's stdin; `end-input` closes it\n"
         "  detach            let the selected ranks run on without the debugger\n"
         "  quit [STATUS]     end a job that heddle started, or leave one that it joined");
    return true;
}

static const command commands[] = {
    {"ranks", 4, NULL, .run = select_ranks},
    {"backtrace", 2, "bt", .run = backtrace},
    {"compare", 5, NULL, .run = compare},
    {"run", 1, NULL, .run = run},
    {"start", 5, "starti", .run = start},
    {"wait", 4, NULL, .run = wait_for_ranks},
    {"interrupt", 6, NULL, .run = interrupt},
    {"detach", 3, NULL, .run = detach},
    {"input", 5, NULL, .run = input},
    {"end-input", 9, NULL, .run = end_input},
    {"quit", 1, "exit", .run = quit},
    {"shell", 3, "!", .run = shell},
    {"edit", 2, NULL, .run = refuse_dialogue},
    {"explore", 3, NULL, .run = refuse_dialogue},
    {"guile-repl", 6, "gr", .run = refuse_dialogue},
    {"python-interactive", 7, "pi", .run = python_prompt},
    {"help", 1, NULL, .run = help},
    {"continue", 4, "c", HD_MOTION_FREE, NULL},
    {"fg", 2, NULL, HD_MOTION_FREE, NULL},
    {"signal", 3, NULL, HD_MOTION_FREE, NULL},
    {"jump", 1, NULL, HD_MOTION_FREE, NULL},
    {"next", 4, "n", HD_MOTION_STEP, first_step},
    {"step", 4, "s", HD_MOTION_STEP, first_step},
    {"until", 3, "u", HD_MOTION_OUT, NULL},
    {"advance", 3, NULL, HD_MOTION_OUT, NULL},
    {"finish", 3, NULL, HD_MOTION_OUT, NULL},
    {"list", 1, NULL, HD_MOTION_UNKNOWN, NULL},
    {"stepi", 5, "si", HD_MOTION_UNKNOWN, NULL},
    {"nexti", 5, "ni", HD_MOTION_UNKNOWN, NULL},
    {"up", 2, NULL, HD_MOTION_UNKNOWN, NULL},
    {"down", 3, NULL, HD_MOTION_UNKNOWN, NULL},
};

static char *first_word(const char *text, const char **rest)
{
    text += strspn(text, " \t");
    size_t length = *text == '!' ? 1 : strcspn(text, " \t\n&");
    *rest = text + length + strspn(text + length, " \t");
    return g_strndup(text, length);
}

static const command *find_command(const char *text, const char **rest)
{
    g_autofree char *word = first_word(text, rest);
    for (const command *known = commands; known < commands + G_N_ELEMENTS(commands); known++) {
        if (g_strcmp0(word, known->alias) == 0 ||
            (strlen(word) >= known->shortest && g_str_has_prefix(known->name, word)))
            return known;
    }
    return NULL;
}

void hd_session_execute(hd_session *session, const char *text)
{
    g_autofree char *line = g_strstrip(g_strdup(text));
    const char *rest;
    const command *known = find_command(line, &rest);
    session->target->interrupted = false;
    if (!*line || *line == '#' || (known && known->run && known->run(session, rest)))
        return;
    hd_motion motion = known ? known->motion : HD_MOTION_UNKNOWN;
    g_autoptr(GPtrArray) gdbs = addressed(session);
    if (hd_command_writes_files(line)) {
        hd_run_writing_command(session, gdbs, line);
        return;
    }
    if (motion == HD_MOTION_UNKNOWN || !g_str_has_suffix(line, "&")) {
        /* After an interrupt, nobody knows how many of several steps are left. */
        bool counted = motion == HD_MOTION_STEP && *rest;
        hd_run_command(session, gdbs, line, counted ? HD_MOTION_UNKNOWN : motion);
        return;
    }
    for (guint i = 0; i < gdbs->len; i++)
        hd_gdb_command(HD_GDB_AT(gdbs, i), "%.*s", (int)strlen(line) - 1, line);
}

bool hd_command_repeats(const char *text)
{
    const char *rest;
    const command *known = find_command(text, &rest);
    return known && (!known->run || known->motion != HD_MOTION_UNKNOWN) && !*rest;
}

GPtrArray *hd_session_complete(hd_session *session, const char *start)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_has_prefix(commands[i].name, start))
            g_ptr_array_add(lines, g_strdup(commands[i].name));
    }
    g_autoptr(GPtrArray) gdbs = selected(session, false);
    hd_add_completions(session, gdbs, start, lines);
    return lines;
}
