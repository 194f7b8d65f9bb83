#include "host/debug/panes.h"

#include "host/util/scratch.h"
#include "host/util/word_lists.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LOOK_INTERVAL_US (300 * G_TIME_SPAN_MILLISECOND)
#define RESIZE_DELAY_US (300 * G_TIME_SPAN_MILLISECOND) /* tmux holds a resize back for 250 ms */

typedef struct {
    const char *socket, *log; /* both NULL in the user's own tmux */
    char *window;
    GPtrArray *ids; /* of the panes, in the order of their making */
    const GPtrArray *commands;
} panes;

static GStrv tmux_words(const panes *self, const char *const *arguments, char **command)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    HD_ADD_WORDS(words, "tmux", self->socket ? "-S" : NULL, self->socket, NULL);
    hd_add_word_list(words, (const char **)arguments);
    for (; command && *command; command++) {
        /* tmux takes a word that ends in a semicolon for the end of its own command. */
        size_t length = strlen(*command) - g_str_has_suffix(*command, ";");
        g_autofree char *word =
            g_strdup_printf("%.*s%s", (int)length, *command, (*command)[length] ? "\\;" : "");
        g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}

/* What it printed, or NULL. */
static char *tmux(const panes *self, const char *const *arguments, char **command, GError **error)
{
    g_auto(GStrv) words = tmux_words(self, arguments, command);
    g_autofree char *out = NULL;
    g_autofree char *err = NULL;
    int status = 0;
    if (!hd_subprocess_run(words, &out, &err, &status, error))
        return NULL;
    if (status == 0)
        return g_strchomp(g_steal_pointer(&out));
    hd_fail(error, "tmux failed: %s.\nTry fewer ranks, or a larger terminal.", g_strchomp(err));
    return NULL;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define IDS "#{window_id} #{pane_id}"

static bool add_pane(panes *self, const char *title, char **command, GError **error)
{
    const char *const *how =
        self->window ? WORDS("split-window", "-P", "-F", IDS, "-t", self->window)
        : self->socket
            ? WORDS("new-session", "-d", "-x", "200", "-y", "100", "-P", "-F", IDS, "-n", "heddle")
            : WORDS("new-window", "-P", "-F", IDS, "-n", "heddle");
    char *window = tmux(self, how, command, error);
    if (!window)
        return false;
    size_t length = strcspn(window, " ");
    g_ptr_array_add(self->ids, g_strdup(g_strchug(window + length)));
    window[length] = '\0';
    g_free(self->window);
    self->window = window;
    g_free(tmux(self,
                WORDS("select-pane", "-t", window, "-T", title, ";", "select-layout", "-t", window,
                      "tiled", ";", "set-option", "-w", "-t", window, "pane-border-status", "top"),
                NULL, NULL));
    return true;
}

/* Only once the panes have their sizes: cgdb aborts if it is resized as it starts. */
static bool start_commands(const panes *self, GError **error)
{
    g_usleep(RESIZE_DELAY_US);
    for (guint i = 0; i < self->commands->len; i++) {
        g_autofree char *said = tmux(self, WORDS("respawn-pane", "-k", "-t", self->ids->pdata[i]),
                                     self->commands->pdata[i], error);
        if (!said)
            return false;
    }
    return true;
}

static guint count_panes(const panes *self)
{
    g_autofree char *marks =
        tmux(self, WORDS("list-panes", "-F", "x", "-t", self->window), NULL, NULL);
    return marks ? ((guint)strlen(marks) + 1) / 2 : 0;
}

static void watch(const panes *self, hd_debug_target *target, const hd_helper *client)
{
    guint own_panes = self->socket && target->job;
    for (int64_t next_look = 0; !hd_debug_target_is_over(target); hd_debug_target_idle(target)) {
        if (g_get_monotonic_time() < next_look)
            continue;
        if ((client && client->status >= 0) || count_panes(self) <= own_panes)
            break;
        next_look = g_get_monotonic_time() + LOOK_INTERVAL_US;
    }
    g_free(tmux(self, WORDS("kill-window", "-t", self->window), NULL, NULL));
}

static void print_file(int file)
{
    char bytes[65536];
    off_t at = 0;
    for (ssize_t count; (count = pread(file, bytes, sizeof bytes, at)) > 0; at += count)
        hd_write_all(STDOUT_FILENO, bytes, (size_t)count);
}

/* tmux has the terminal meanwhile, so the job's output goes to a pane, and is repeated after. */
static bool attach_and_watch(panes *self, hd_debug_target *target, GError **error)
{
    int log = open(self->log, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    const char *tail[] = {"tail", "-n", "+1", "-f", self->log, NULL};
    bool ready = !target->job || add_pane(self, "output", (char **)tail, error);
    g_autofree char *first = g_strconcat(self->window, ".{top-left}", NULL);
    g_auto(GStrv) words = tmux_words(
        self,
        WORDS("set-option", "-g", "mouse", "on", ";", "select-pane", "-t", first, ";", "attach"),
        NULL);
    hd_subprocess_plan plan = {.streams = {HD_STREAM_OWN, HD_STREAM_OWN, HD_STREAM_OWN},
                               .ends_with_heddle = true};
    hd_helper *client = ready ? hd_helper_start(words, &plan, error) : NULL;
    bool shown = client && start_commands(self, error);
    if (shown) {
        target->sinks[0] = target->sinks[1] = log;
        watch(self, target, client);
        hd_helper_await(client, 3 * G_TIME_SPAN_SECOND);
        target->sinks[0] = STDOUT_FILENO;
        target->sinks[1] = STDERR_FILENO;
        print_file(log);
    }
    close(log);
    hd_helper_free(client);
    return shown;
}

bool hd_show_panes(hd_debug_target *target, const GPtrArray *titles, const GPtrArray *commands,
                   GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    bool is_own_tmux = !g_getenv("TMUX");
    g_autoptr(hd_scratch) scratch = is_own_tmux ? hd_scratch_new(error) : NULL;
    if (is_own_tmux && !scratch)
        return false;
    g_autofree char *socket = scratch ? g_build_filename(scratch->path, "tmux", NULL) : NULL;
    g_autofree char *log = scratch ? g_build_filename(scratch->path, "output", NULL) : NULL;
    panes self = {socket, log, .ids = ids, .commands = commands};
    bool shown = true;
    for (guint i = 0; shown && i < commands->len; i++)
        shown = add_pane(&self, titles->pdata[i], (char **)WORDS("tail", "-f", "/dev/null"), error);
    if (shown && self.socket)
        shown = attach_and_watch(&self, target, error);
    else if (shown)
        shown = start_commands(&self, error);
    if (shown && !self.socket)
        watch(&self, target, NULL);
    if (!shown && self.window)
        g_free(tmux(&self, WORDS("kill-window", "-t", self.window), NULL, NULL));
    g_free(self.window);
    return shown;
}
