#include "host/debug/gdb/gdb.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/attach/read/process.h"
#include "host/fault/crash_cause.h"
#include "host/util/installation.h"
#include "host/util/word_lists.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DEATH_NOTICE "heddle-rank-died"
#define SILENCE_PATIENCE_US (5 * G_TIME_SPAN_SECOND)

/* gdb runs commands in order and reads none while the rank runs. So each command is followed by
 * a question, whose answer means that the command is over, breakpoint scripts included. These
 * are added to a random token, which text from `shell` or Python will not have. */
enum {
    COMMAND,
    SELECTED_FRAME,
    STACK
};

typedef struct {
    uint64_t from, to;
} code_range;

static void send_text(hd_gdb *gdb, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void send_text(hd_gdb *gdb, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hd_write_all(gdb->inlet->file, text, strlen(text));
}

static bool is_alive(const hd_gdb *gdb)
{
    return gdb->inlet->file >= 0;
}

static void close_command(hd_gdb *gdb)
{
    send_text(gdb, "%" PRIu64 "-stack-info-frame\n", gdb->token + SELECTED_FRAME);
    gdb->busy = is_alive(gdb);
    gdb->failed = false;
    gdb->settled = MIN(gdb->settled, gdb->answer->len);
    gdb->heard_at = g_get_monotonic_time();
}

void hd_gdb_select_frame(hd_gdb *gdb, guint level)
{
    send_text(gdb, "%" PRIu64 "-stack-select-frame %u\n", gdb->token + COMMAND, level);
}

void hd_gdb_request(hd_gdb *gdb, const char *request)
{
    g_clear_pointer(&gdb->result, json_decref);
    send_text(gdb, "%" PRIu64 "%s\n", gdb->token + COMMAND, request);
    close_command(gdb);
}

void hd_gdb_command(hd_gdb *gdb, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A block reads its other lines from stdin by itself. */
    g_auto(GStrv) parts = g_strsplit(command, "\n", 2);
    g_autofree char *quoted = hd_mi_quote(parts[0]);
    send_text(gdb, "%" PRIu64 "-interpreter-exec console %s\n", gdb->token + COMMAND, quoted);
    if (parts[1])
        send_text(gdb, "%s\n", parts[1]);
    close_command(gdb);
}

static bool is_own_code(const hd_gdb *gdb, uint64_t address)
{
    for (guint i = 0; i < gdb->own_code->len; i++) {
        const code_range *range = &g_array_index(gdb->own_code, code_range, i);
        if (range->from <= address && address < range->to)
            return true;
    }
    return false;
}

static void take_stack(hd_gdb *gdb, const json_t *frames)
{
    g_array_set_size(gdb->stack, 0);
    gdb->frozen = false;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        const char *function = hd_mi_text(frame, "func");
        gdb->frozen |= function && g_str_has_prefix(function, HD_FREEZING_FUNCTIONS);
        if (is_own_code(gdb, hd_mi_number(frame, "addr")))
            hd_named_stack_append(gdb->stack, "", NULL, 0);
        else
            hd_named_stack_append(gdb->stack, function ? function : "??",
                                  hd_mi_text(frame, "fullname"),
                                  (uint32_t)hd_mi_number(frame, "line"));
    }
    gdb->position.depth = gdb->stack->len;
}

/* gdb may be about to tell of it too, and then does so before its next answer. */
static void note_death(hd_gdb *gdb, int signal)
{
    if (!gdb->attached)
        return;
    gdb->missed_death = true;
    gdb->death_signal = signal;
    if (!gdb->busy)
        close_command(gdb);
}

/* What gdb has answered meanwhile is stale. It must end, or the launcher would not hear of the
 * death. */
static void tell_missed_death(hd_gdb *gdb)
{
    g_autofree char *name = hd_signal_name(gdb->death_signal);
    if (gdb->death_signal)
        g_string_printf(gdb->answer, "Program terminated with signal %s, %s.\n", name,
                        g_strsignal(gdb->death_signal));
    else
        g_string_assign(gdb->answer, "The program has exited.\n");
    gdb->attached = gdb->busy = gdb->running = false;
    if (gdb->host)
        shutdown(gdb->inlet->file, SHUT_WR);
    else
        hd_helper_signal(gdb->process, SIGKILL);
}

static void take_result(hd_gdb *gdb, const hd_mi_record *record)
{
    const json_t *frame = json_object_get(record->fields, "frame");
    const char *message = hd_mi_text(record->fields, "msg");
    switch (record->token - gdb->token) {
    case COMMAND:
        json_decref(gdb->result);
        gdb->result = json_incref(record->fields);
        gdb->failed = strcmp(record->text, "error") == 0;
        if (gdb->failed && message && !strstr(gdb->answer->str, message))
            g_string_append_printf(gdb->answer, "%s\n", message);
        break;
    case SELECTED_FRAME:
        /* A second interrupt can make gdb drop its record of the stop. */
        if (gdb->running && strstr(gdb->answer->str, " received signal SIGINT"))
            gdb->stop = HD_STOP_INTERRUPTED;
        gdb->running = false;
        gdb->position.level = (guint)hd_mi_number(frame, "level");
        gdb->position.line = (uint32_t)hd_mi_number(frame, "line");
        gdb->busy = gdb->moved;
        if (gdb->moved)
            send_text(gdb, "%" PRIu64 "-stack-list-frames --no-frame-filters 0 %d\n",
                      gdb->token + STACK, HD_GDB_MAX_FRAMES - 1);
        gdb->moved = false;
        break;
    case STACK:
        take_stack(gdb, json_object_get(record->fields, "stack"));
        gdb->busy = false;
        break;
    default:
        break;
    }
}

static void take_execution(hd_gdb *gdb, const hd_mi_record *record)
{
    gdb->moved = true;
    gdb->running = strcmp(record->text, "running") == 0;
    gdb->has_run |= gdb->running;
    if (gdb->running) {
        gdb->settled = gdb->answer->len;
        return;
    }
    gdb->position.thread = hd_mi_number(record->fields, "thread-id");
    if (g_strcmp0(hd_mi_text(record->fields, "signal-name"), "SIGINT") == 0)
        gdb->stop = HD_STOP_INTERRUPTED;
    else if (g_strcmp0(hd_mi_text(record->fields, "reason"), "function-finished") == 0)
        gdb->stop = HD_STOP_RETURNED;
    else
        gdb->stop = HD_STOP_OTHER;
}

static void take_library(hd_gdb *gdb, const json_t *library)
{
    const char *path = hd_mi_text(library, "target-name");
    const json_t *range = json_array_get(json_object_get(library, "ranges"), 0);
    if (path && hd_classify_module(path) == HD_CLASS_HEDDLE)
        g_array_append_vals(gdb->own_code,
                            &(code_range){hd_mi_number(range, "from"), hd_mi_number(range, "to")},
                            1);
}

static void take_notice(hd_gdb *gdb, const hd_mi_record *record)
{
    bool of_rank = g_strcmp0(hd_mi_text(record->fields, "id"), "i1") == 0;
    if (of_rank && strcmp(record->text, "thread-group-started") == 0) {
        gdb->attached = true;
    } else if (of_rank && strcmp(record->text, "thread-group-exited") == 0) {
        gdb->attached = gdb->missed_death = false;
    } else if (strcmp(record->text, DEATH_NOTICE) == 0) {
        note_death(gdb, (int)hd_mi_number(record->fields, "signal"));
    } else if (strcmp(record->text, "memory-changed") == 0) {
        gdb->settled = gdb->answer->len;
    } else if (strcmp(record->text, "library-loaded") == 0) {
        take_library(gdb, record->fields);
    } else if (strcmp(record->text, "thread-selected") == 0) {
        uint64_t thread = hd_mi_number(record->fields, "id");
        gdb->moved |= thread != gdb->position.thread;
        gdb->position.thread = thread;
    }
}

static void take_line(hd_gdb *gdb, const char *line)
{
    if (gdb->missed_death && !gdb->attached)
        return;
    g_auto(hd_mi_record) record = hd_mi_parse(line);
    if (gdb->missed_death && record.kind == HD_MI_RESULT &&
        record.token == gdb->token + SELECTED_FRAME)
        tell_missed_death(gdb);
    else if (record.kind == HD_MI_RESULT && record.token - gdb->token <= STACK)
        take_result(gdb, &record);
    else if (record.kind == HD_MI_EXECUTION)
        take_execution(gdb, &record);
    else if (record.kind == HD_MI_NOTICE)
        take_notice(gdb, &record);
    else if (record.kind == HD_MI_OTHER || record.kind == HD_MI_RESULT)
        g_string_append_printf(gdb->answer, "%s\n", line);
    /* The prompts for the lines of a block have no line end. */
    else if (!record.fields && record.kind != HD_MI_PROMPT &&
             strcmp(record.text + strspn(record.text, " "), ">") != 0)
        g_string_append(gdb->answer, record.text);
}

static void take_lines(void *owner)
{
    hd_gdb *gdb = owner;
    GString *text = gdb->inlet->text;
    char *next = text->str;
    for (char *end; (end = memchr(next, '\n', text->len - (size_t)(next - text->str)));
         next = end + 1) {
        end[end > next && end[-1] == '\r' ? -1 : 0] = '\0';
        take_line(gdb, next);
    }
    g_string_erase(text, 0, next - text->str);
    gdb->heard_at = g_get_monotonic_time();
    if (is_alive(gdb))
        return;
    if (gdb->attached)
        g_string_append(gdb->answer, "\nIts gdb has died, so this rank is no longer debugged.\n");
    gdb->attached = gdb->busy = gdb->running = false;
}

static GStrv command_for(const char *program, const hd_ranks *ranks, const hd_rank_process *process)
{
    static const char *const settings[] = {"set confirm off",
                                           "set width 0",
                                           "set height 0",
                                           "set mi-async off",
                                           "set non-stop off",
                                           "set breakpoint pending on",
                                           "set print thread-events off"};
    g_autofree char *heddle = hd_own_executable();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *number = g_strdup_printf("%d", process->pid);
    g_autofree char *rank = g_strdup_printf("HEDDLE_DEBUG_RANK=%d", process->rank);
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *enter = g_strconcat("cd ", folder, NULL);
    const char *host = process->host;
    HD_ADD_WORDS(builder, "env", rank, NULL);
    if (host)
        HD_ADD_WORDS(builder, heddle, "debug-gdb", number, NULL);
    HD_ADD_WORDS(builder, program, "--quiet", "--interpreter=mi3", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        HD_ADD_WORDS(builder, "-ex", settings[i], NULL);
    /* A remote shell starts in the home folder, where nobody would look for the files written. */
    if (host)
        HD_ADD_WORDS(builder, "-ex", enter, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return hd_remote_command(&ranks->shell, host, (const char *const *)words);
}

hd_gdb *hd_gdb_start(const char *program, const hd_ranks *ranks, const hd_rank_process *process,
                     GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        hd_fail(error, "cannot start gdb: %s.\nChoose fewer ranks.", g_strerror(errno));
        return NULL;
    }
    g_auto(GStrv) command = command_for(program, ranks, process);
    hd_subprocess_plan plan = {.streams = {ends[1], ends[1], ends[1]}, HD_IN_BACKGROUND};
    hd_helper *child = hd_helper_start(command, &plan, error);
    close(ends[1]);
    if (!child) {
        close(ends[0]);
        return NULL;
    }
    hd_gdb *gdb = g_new(hd_gdb, 1);
    *gdb = (hd_gdb){.rank = process->rank,
                    .pid = process->pid,
                    .host = g_strdup(process->host),
                    .stack = hd_named_stack_new(),
                    .answer = g_string_new(NULL),
                    .process = child,
                    .inlet = hd_inlet_new(ends[0], take_lines, gdb),
                    .token = (uint64_t)g_random_int_range(1 << 20, 1 << 30),
                    .own_code = g_array_new(FALSE, FALSE, sizeof(code_range))};
    hd_gdb_command(gdb, "attach %d", process->pid);
    return gdb;
}

void hd_gdb_interrupt(hd_gdb *gdb)
{
    if (gdb->host)
        send_text(gdb, "%c", HD_GDB_INTERRUPT);
    else
        hd_helper_signal(gdb->process, SIGINT);
}

void hd_gdb_pause_here(const hd_helper *gdb, pid_t rank)
{
    if (hd_process_state(rank) != 't')
        hd_helper_signal(gdb, SIGINT);
}

void hd_gdb_pause(hd_gdb *gdb)
{
    if (gdb->host)
        send_text(gdb, "%c", HD_GDB_PAUSE);
    else
        hd_gdb_pause_here(gdb->process, gdb->pid);
}

char *hd_gdb_death_notice(pid_t rank)
{
    int signal;
    return hd_process_is_dead(rank, &signal)
               ? g_strdup_printf("=" DEATH_NOTICE ",signal=\"%d\"\n", signal)
               : NULL;
}

void hd_gdb_check_rank(hd_gdb *gdb)
{
    /* After a death in mid-command, gdb 14 and 16 may never answer again. */
    if (gdb->introduced && !gdb->attached && gdb->busy &&
        g_get_monotonic_time() - gdb->heard_at > SILENCE_PATIENCE_US)
        hd_helper_signal(gdb->process, SIGKILL);
    int signal;
    if (!gdb->attached || gdb->busy)
        return;
    if (gdb->host)
        send_text(gdb, "%c", HD_GDB_CHECK);
    else if (hd_process_is_dead(gdb->pid, &signal))
        note_death(gdb, signal);
}

void hd_gdb_dismiss(hd_gdb *gdb)
{
    gdb->attached = false;
    send_text(gdb, "-gdb-exit\n");
}

void hd_gdb_free(hd_gdb *gdb)
{
    hd_inlet_free(gdb->inlet);
    hd_helper_free(gdb->process);
    g_array_unref(gdb->stack);
    g_array_unref(gdb->own_code);
    g_string_free(gdb->answer, TRUE);
    json_decref(gdb->result);
    g_free(gdb->host);
    g_free(gdb);
}
