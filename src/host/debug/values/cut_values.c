#include "host/debug/values/cut_values.h"

#include "host/debug/questions.h"
#include "host/debug/values/value_text.h"

#include <string.h>

#define WITH_SETTINGS "^(?:w(?:ith)?\\s.*?\\s--\\s+)*"

static const char output_command[] = WITH_SETTINGS "ou(?:t|tp|tpu|tput)?\\b(.+)$";
static const char listing_command[] =
    WITH_SETTINGS "((?:(?:(?:thread|frame)\\s+apply|taas|faas|tfaas)\\s+(?:(?:all|level|[-\\d.]+|"
                  "-[a-z]+)\\s+)*)*(?:i(?:nfo?)?\\s+(?:lo|ar)|bt\\b|where\\b|ba(?:ck\\w*)?\\b).*)$";
/* The groups are a number in the history, a display's expression, and any other label. */
static const char value_start[] = "(?:Value returned is )?\\$(\\d+) = |\\d+: (.+?) = "
                                  "| *([A-Za-z_][\\w$:@]*|Old value|New value) = ";
static const char other_value_start[] = "[{(\"']|0x|(?!\\d+\\t|Run till exit).*=0x";
static const char cut_string[] =
    "(?:(\\w+)=)?(0x[0-9a-f]+)(?: <[^>]*>)?:?\\s+(?:(?:\"(?:[^\"\\\\]++|\\\\.)*+\"|"
    "'(?:[^'\\\\]|\\\\.)++' <repeats \\d+ times>)(?:, )?)++\\.\\.\\.";

/* A walk over an answer, one value or line at a time. */
typedef struct {
    const char *start, *value, *end; /* `value` is NULL in a line without a label */
    guint line;
    char *history, *display, *label;
    GRegex *pattern;
    GHashTable *counts;
} walk;

static walk start_walk(const char *answer)
{
    return (walk){.start = answer,
                  .pattern = g_regex_new(value_start, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL),
                  .counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void clear_labels(walk *self)
{
    g_clear_pointer(&self->history, g_free);
    g_clear_pointer(&self->display, g_free);
    g_clear_pointer(&self->label, g_free);
}

static void clear_walk(walk *self)
{
    clear_labels(self);
    g_regex_unref(self->pattern);
    g_hash_table_unref(self->counts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(walk, clear_walk)

static char *group_of(const GMatchInfo *match, int number)
{
    g_autofree char *text = g_match_info_fetch(match, number);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static bool advance(walk *self)
{
    for (; self->end && *self->start && self->start <= self->end; self->start++)
        self->line += *self->start == '\n';
    if (!*self->start)
        return false;
    clear_labels(self);
    self->value = NULL;
    self->end = self->start + strcspn(self->start, "\n");
    g_autoptr(GMatchInfo) match = NULL;
    int length;
    if (g_regex_match_full(self->pattern, self->start, self->end - self->start, 0, 0, &match,
                           NULL) &&
        g_match_info_fetch_pos(match, 0, NULL, &length)) {
        self->history = group_of(match, 1);
        self->display = group_of(match, 2);
        self->label = group_of(match, 3);
        self->value = self->start + length;
        self->end = hd_value_end(self->value);
    }
    return true;
}

/* Inner blocks and other frames may have variables of the same name. */
static char *unique_name(walk *self, const char *label)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(self->counts, label)) + 1;
    g_hash_table_insert(self->counts, g_strdup(label), GUINT_TO_POINTER(count));
    return g_strdup_printf("%s %u", label, count);
}

static void clear_value(void *data)
{
    hd_cut_value *value = data;
    g_free(value->name);
    g_free(value->shown);
    g_free(value->command);
    g_array_unref(value->lines);
}

static hd_cut_value *add_value(GArray *values, const char *name, const char *text, const char *end,
                               guint line)
{
    hd_cut_value value = {.name = g_strdup(name),
                          .shown = g_strndup(text, (gsize)(end - text)),
                          .lines = g_array_new(FALSE, FALSE, sizeof(guint))};
    g_auto(GStrv) lines = g_strsplit(value.shown, "\n", -1);
    for (char **each = lines; *each; each++, line++) {
        if (!each[1] || hd_value_count_cuts(*each, *each + strlen(*each)) > 0)
            g_array_append_val(value.lines, line);
    }
    g_array_append_val(values, value);
    return HD_CUT_VALUE_AT(values, values->len - 1);
}

/* A format such as /x would round the values, and apply to the indexes too. */
static char *output_of(const char *expression)
{
    expression += strspn(expression, " ");
    expression += *expression == '/' ? strcspn(expression, " ") : 0;
    return hd_expression_only_reads(expression) ? g_strconcat("output ", expression, NULL) : NULL;
}

static char *captured(const char *pattern, const char *command)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return command && g_regex_match(regex, command, 0, &match) ? group_of(match, 1) : NULL;
}

/* A frame's arguments and `x/s` give the address of each string, by which it can be read. */
static void add_unlabelled(GArray *values, walk *self, bool is_current)
{
    g_autofree char *line = g_strndup(self->start, (gsize)(self->end - self->start));
    guint cuts = hd_value_count_cuts(self->start, self->end);
    if (cuts == 0 ||
        !g_regex_match_simple(other_value_start, line, G_REGEX_RAW | G_REGEX_ANCHORED, 0))
        return;
    g_autoptr(GRegex) regex = g_regex_new(cut_string, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, line, 0, &match); is_current && g_match_info_matches(match);
         g_match_info_next(match, NULL), cuts--) {
        g_autofree char *address = g_match_info_fetch(match, 2);
        g_autofree char *name = unique_name(self, "=");
        add_value(values, name, self->start, self->end, self->line)->command =
            g_strconcat("output (char *) ", address, NULL);
    }
    if (cuts > 0) {
        g_autofree char *name = unique_name(self, "=");
        add_value(values, name, self->start, self->end, self->line);
    }
}

static void add_labelled(GArray *values, walk *self, bool is_current, const char *listing)
{
    const char *label = self->history ? "$" : self->display ? self->display : self->label;
    g_autofree char *name = unique_name(self, label);
    /* `ptype` and `whatis` write "{...}" too. */
    if (hd_value_count_cuts(self->value, self->end) == 0 ||
        (!listing && g_strcmp0(self->label, "type") == 0))
        return;
    hd_cut_value *value = add_value(values, name, self->value, self->end, self->line);
    if (!is_current)
        return;
    if (self->history) {
        value->history = (guint)g_ascii_strtoull(self->history, NULL, 10);
        value->command = g_strdup_printf("output $%u", value->history);
    } else if (self->display) {
        value->command = output_of(self->display);
    } else if (listing && hd_expression_only_reads(listing)) {
        value->command = g_strdup(listing);
        value->among_others = true;
    }
}

GArray *hd_cut_values_find(const char *answer, gsize settled, const char *command)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(hd_cut_value));
    g_array_set_clear_func(values, clear_value);
    if (!strstr(answer, "..."))
        return values;
    g_autofree char *expression = captured(output_command, command);
    if (expression) {
        const char *end = answer + strlen(answer);
        if (hd_value_count_cuts(answer, end) > 0)
            add_value(values, "output", answer, end, 0)->command = output_of(expression);
        return values;
    }
    g_autofree char *listing = captured(listing_command, command);
    g_auto(walk) self = start_walk(answer);
    while (advance(&self)) {
        bool is_current = (gsize)(self.start - answer) >= settled;
        if (self.value)
            add_labelled(values, &self, is_current, listing);
        else
            add_unlabelled(values, &self, is_current);
    }
    return values;
}

char *hd_cut_value_in(const hd_cut_value *value, const char *reply)
{
    if (!value->among_others)
        return g_strdup(reply);
    g_auto(walk) self = start_walk(reply);
    while (advance(&self)) {
        g_autofree char *name = self.label ? unique_name(&self, self.label) : NULL;
        if (g_strcmp0(name, value->name) == 0)
            return g_strndup(self.value, (gsize)(self.end - self.value));
    }
    return NULL;
}
