#include "host/debug/dialogue.h"

#include "host/debug/attaching.h"
#include "host/debug/blocks.h"
#include "host/debug/commands.h"
#include "host/debug/printing.h"
#include "host/debug/prompt.h"

#include <unistd.h>

typedef struct {
    hd_session *session;
    char **script;
    hd_prompt *prompt; /* NULL in a batch */
    char *last;
} dialogue;

/* With no rank left under the debugger, only a later program of the job can be debugged. */
static bool has_ranks(hd_session *session)
{
    for (hd_debug_target *target = session->target;; hd_session_step(session)) {
        fflush(stdout);
        hd_session_check_ranks(session);
        hd_session_print_news(session);
        hd_session_admit(session);
        g_autoptr(GPtrArray) attached = hd_session_gdbs(session, NULL);
        if (attached->len == 0 && target->interrupted)
            target->end_status = 128 + SIGINT;
        if (attached->len > 0 || !target->job || hd_debug_target_is_over(target))
            return attached->len > 0 && !hd_debug_target_is_over(target);
    }
}

static char *next_line(dialogue *self, bool inside_block)
{
    if (*self->script)
        return g_strdup(*self->script++);
    char *line = self->prompt ? hd_prompt_read(self->prompt, inside_block) : NULL;
    if (line && !*line && !inside_block && self->last && isatty(STDIN_FILENO)) {
        g_free(line);
        return g_strdup(self->last);
    }
    return line;
}

static char *next_command(dialogue *self)
{
    g_autofree char *text = next_line(self, false);
    while (text && hd_command_is_open(text)) {
        g_autofree char *start = g_steal_pointer(&text);
        g_autofree char *line = next_line(self, true);
        if (line)
            text = g_strconcat(start, "\n", line, NULL);
        else if (!self->session->target->interrupted)
            hd_say("a block of commands has no `end`, so it was not run.");
    }
    g_free(self->last);
    self->last = text && hd_command_repeats(text) ? g_strdup(text) : NULL;
    return g_steal_pointer(&text);
}

static void converse(dialogue *self)
{
    hd_debug_target *target = self->session->target;
    while (has_ranks(self->session)) {
        g_autofree char *text = next_command(self);
        if (!text && !target->interrupted)
            break;
        hd_session_execute(self->session, text ? text : "interrupt");
    }
    if (self->prompt && !hd_debug_target_is_over(target))
        target->end_status = 0;
}

int hd_debug_dialogue(hd_debug_target *target, char **script, bool batch)
{
    g_autoptr(hd_session) session = hd_session_new(target);
    if (hd_session_open(session)) {
        g_autoptr(hd_prompt) prompt = batch ? NULL : hd_prompt_new(session);
        dialogue self = {session, script, prompt, NULL};
        converse(&self);
        g_free(self.last);
        g_autoptr(GPtrArray) left = hd_session_gdbs(session, NULL);
        if (left->len > 0 && target->job && !hd_debug_target_is_over(target))
            hd_say("the commands are done, and the job runs on to its end.");
    } else {
        hd_debug_target_give_up(target);
    }
    hd_session_close(session);
    return hd_debug_target_finish(target);
}
