/* Runs gdb on another host for `heddle debug`. A remote shell carries no signals, so this turns a
 * byte on stdin into an interrupt, and makes sure that gdb ends when stdin does. */
#include "host/cli/command.h"
#include "host/debug/gdb/gdb.h"
#include "host/util/values.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    hd_helper *gdb;
    hd_inlet *input;
    pid_t rank;
} relay;

static void check_rank(const relay *self)
{
    g_autofree char *news = hd_gdb_death_notice(self->rank);
    if (news)
        hd_write_all(STDOUT_FILENO, news, strlen(news));
}

static void pass_on(void *owner)
{
    relay *self = owner;
    for (const char *next = self->input->text->str; *next;) {
        size_t length = strcspn(next, (char[]){HD_GDB_INTERRUPT, HD_GDB_PAUSE, HD_GDB_CHECK, '\0'});
        hd_write_all(self->gdb->pipes[0], next, length);
        if (*next == HD_GDB_INTERRUPT)
            hd_helper_signal(self->gdb, SIGINT);
        else if (*next == HD_GDB_PAUSE)
            hd_gdb_pause_here(self->gdb, self->rank);
        else if (*next == HD_GDB_CHECK)
            check_rank(self);
        next += MAX(length, 1);
    }
    g_string_truncate(self->input->text, 0);
    if (self->input->file < 0)
        hd_helper_signal(self->gdb, SIGTERM);
}

static int run(const hd_arguments *arguments)
{
    int64_t rank;
    if (arguments->operand_count < 2 ||
        !hd_parse_integer("PID", arguments->operands[0], 1, INT32_MAX, &rank, NULL))
        return hd_wrong_call(arguments, "give the rank's process id, and gdb's command line.");
    g_autoptr(GError) error = NULL;
    hd_subprocess_plan plan = {.streams = {HD_STREAM_PIPE, HD_STREAM_OWN, HD_STREAM_OWN},
                               HD_IN_BACKGROUND};
    relay self = {hd_helper_start(arguments->operands + 1, &plan, &error), NULL, (pid_t)rank};
    if (!self.gdb)
        return hd_failed(error);
    self.input = hd_inlet_new(STDIN_FILENO, pass_on, &self);
    while (self.gdb->status < 0)
        hd_handle_events(G_MAXINT);
    int status = self.gdb->status;
    hd_inlet_free(self.input);
    hd_helper_free(self.gdb);
    return status;
}

const hd_command hd_command_debug_gdb = {
    .name = "debug-gdb",
    .is_hidden = true,
    .usage = "PID GDB...",
    .summary = "Run gdb for a `heddle debug` on another host.",
    .example = "heddle debug-gdb 4242 gdb --interpreter=mi3",
    .wraps_command = true,
    .run = run,
};
