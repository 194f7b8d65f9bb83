#include "host/report/findings.h"

#include "core/base/classifier.h"
#include "host/model/rank_set.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

#include <string.h>

#define BRIEF_RELATED 4
#define BRIEF_RELATED_OF_ADVICE 1
#define STACK_END_ROWS 32

#define FRAME(stack, index) (&g_array_index(stack, hd_named_frame, index))

static void print_message(const hd_text *text, const hd_finding *finding)
{
    hd_style style = hd_finding_is_advice(finding) ? HD_STYLE_ADVICE : HD_STYLE_FAULT;
    g_auto(GStrv) lines = g_strsplit(finding->message, "\n", -1);
    g_autofree char *lead =
        finding->step ? g_strdup_printf("Step %u: ", finding->step) : g_strdup("");
    for (char **line = lines; *line; line++)
        hd_text_line(text, line == lines ? style : HD_STYLE_PLAIN, "%s%s",
                     line == lines ? lead : "  ", *line);
}

/* A frame without a file may be the program's; one with a file of the system is not. */
static int closeness_to_user(const hd_named_frame *frame)
{
    return hd_is_users_file(frame->file) ? 2 : !frame->file;
}

const hd_named_frame *hd_most_telling_frame(const hd_named_stack *stack)
{
    const hd_named_frame *best = NULL;
    for (guint i = 0; i < stack->len; i++) {
        if (!best || closeness_to_user(FRAME(stack, i)) > closeness_to_user(best))
            best = FRAME(stack, i);
    }
    return best;
}

/* A stall's related entries say what each rank waits for. Those among the first `shown` that are at
 * the finding's own place leave its label, so that no rank is listed twice. */
static char *label_of(const hd_finding *entry, guint shown)
{
    bool is_stall = entry->kind == HD_FINDING_DEADLOCK || entry->kind == HD_FINDING_HANG;
    g_autoptr(hd_rank_set) listed = hd_rank_set_new();
    for (guint i = 0; is_stall && i < MIN(entry->related->len, shown); i++) {
        const hd_finding *related = g_ptr_array_index(entry->related, i);
        if (hd_named_stacks_are_equal(related->stack, entry->stack))
            hd_rank_set_add_all(listed, related->ranks);
    }
    g_autoptr(hd_rank_set) rest = hd_rank_set_without(entry->ranks, listed);
    return hd_rank_set_label(rest->len ? rest : entry->ranks);
}

static void add_brief_row(hd_text_table *table, const hd_finding *entry, const char *message)
{
    const hd_named_frame *frame = hd_most_telling_frame(entry->stack);
    if (!frame && !message)
        return;
    hd_text_table_take(table, label_of(entry, BRIEF_RELATED));
    if (message)
        hd_text_table_cell(table, "%s", message);
    else
        hd_text_table_cell(table, "%s",
                           frame == FRAME(entry->stack, 0) ? "" : FRAME(entry->stack, 0)->function);
    hd_text_table_cell(table, "%s", frame ? frame->function : "");
    hd_text_table_take(table, frame ? hd_place(frame->file, frame->line) : g_strdup(""));
    if (frame)
        hd_text_table_link(table, frame->function, frame->file, frame->line);
}

/* A fault's message says what there is to do, unless the cure is in the way the job is started. */
static void print_cure(const hd_text *text, const hd_finding *finding)
{
    const char *cure = hd_finding_cure(finding);
    if (!hd_finding_is_advice(finding) && finding->kind != HD_FINDING_LAUNCH)
        return;
    if (cure)
        hd_text_line(text, HD_STYLE_ACCENT, "  Cure: %s", cure);
    g_autoptr(GString) command = g_string_new("export");
    bool is_in_cure = true;
    for (guint i = 0; i < finding->settings->len; i++) {
        const hd_setting *setting = &g_array_index(finding->settings, hd_setting, i);
        g_autofree char *value = hd_shell_words((char *[]){setting->value, NULL});
        g_autofree char *assignment = g_strconcat(setting->name, "=", value, NULL);
        is_in_cure &= cure && strstr(cure, assignment);
        g_string_append_printf(command, " %s", assignment);
    }
    if (!is_in_cure)
        hd_text_line(text, HD_STYLE_ACCENT, "    %s", command->str);
}

void hd_print_finding_briefly(const hd_text *text, const hd_finding *finding)
{
    static const hd_column columns[] = {{NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_NAME},
                                        {NULL, HD_COLUMN_PLACE}};
    print_message(text, finding);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    add_brief_row(table, finding, NULL);
    guint most = hd_finding_is_advice(finding) ? BRIEF_RELATED_OF_ADVICE : BRIEF_RELATED;
    for (guint i = 0; i < MIN(finding->related->len, most); i++) {
        const hd_finding *related = g_ptr_array_index(finding->related, i);
        add_brief_row(table, related, related->message);
    }
    hd_text_table_print(table, text);
    if (finding->related->len > most)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s",
                     hd_count_of(finding->related->len - most, "more stack").text);
    print_cure(text, finding);
}

static void print_labelled_stack(const hd_text *text, const hd_finding *entry, const char *message)
{
    g_autofree char *ranks = label_of(entry, G_MAXUINT);
    bool has_message = message && *message;
    if (has_message || (*ranks && entry->stack->len))
        hd_text_line(text, HD_STYLE_STRONG, "  %s%s%s", ranks, *ranks && has_message ? ": " : "",
                     has_message ? message : "");
    hd_print_stack(text, entry->stack);
}

void hd_print_finding_stacks(const hd_text *text, const hd_finding *finding)
{
    print_labelled_stack(text, finding, NULL);
    for (guint i = 0; i < finding->related->len; i++) {
        const hd_finding *related = g_ptr_array_index(finding->related, i);
        print_labelled_stack(text, related, related->message);
    }
}

void hd_print_finding(const hd_text *text, const hd_finding *finding)
{
    print_message(text, finding);
    hd_print_finding_stacks(text, finding);
    print_cure(text, finding);
}

static guint end_of_repeats(const hd_named_stack *stack, guint start)
{
    const hd_named_frame *first = FRAME(stack, start);
    guint end = start + 1;
    while (end < stack->len && FRAME(stack, end)->line == first->line &&
           g_strcmp0(FRAME(stack, end)->function, first->function) == 0)
        end++;
    return end;
}

GArray *hd_fold_stack(const hd_named_stack *stack)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(hd_stack_row));
    for (guint i = 0, end; i < stack->len; i = end) {
        bool skipped = rows->len == STACK_END_ROWS && stack->len - i > 2 * STACK_END_ROWS;
        end = skipped ? stack->len - STACK_END_ROWS : end_of_repeats(stack, i);
        g_array_append_vals(rows, &(hd_stack_row){skipped ? NULL : FRAME(stack, i), i, end - i}, 1);
    }
    return rows;
}

void hd_print_stack(const hd_text *text, const hd_named_stack *stack)
{
    static const hd_column columns[] = {{NULL, HD_COLUMN_NUMBER},
                                        {NULL, HD_COLUMN_NAME},
                                        {NULL, HD_COLUMN_PLACE},
                                        {NULL, HD_COLUMN_NUMBER}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GArray) rows = hd_fold_stack(stack);
    for (guint i = 0; i < rows->len; i++) {
        const hd_stack_row *row = &g_array_index(rows, hd_stack_row, i);
        const hd_named_frame *frame = row->frame;
        hd_text_table_cell(table, "  #%u", row->first);
        hd_text_table_style(table, HD_STYLE_FAINT);
        hd_text_table_cell(table, "%s", frame ? frame->function : "...");
        hd_text_table_take(table, frame ? hd_place(frame->file, frame->line) : g_strdup(""));
        if (frame)
            hd_text_table_link(table, frame->function, frame->file, frame->line);
        hd_text_table_cell(table, "%s",
                           row->count > 1 ? hd_count_of(row->count, "frame").text : "");
    }
    hd_text_table_print(table, text);
}

void hd_print_notice(const hd_text *text, const char *notice)
{
    g_autofree char *whole = g_strdelimit(g_strconcat("Note: ", notice, NULL), "\n", ' ');
    /* One that is too long breaks best between its cause and its cure. */
    const char *cure =
        text->width && (int)strlen(whole) > text->width ? strchr(notice, '\n') : NULL;
    size_t end = cure ? strlen("Note: ") + (size_t)(cure - notice) : strlen(whole);
    hd_text_line(text, HD_STYLE_PLAIN, "%.*s", (int)end, whole);
    if (cure)
        hd_text_line(text, HD_STYLE_PLAIN, "  %s", whole + end + 1);
}

json_t *hd_json_stack(const hd_named_stack *stack)
{
    json_t *frames = json_array();
    for (guint i = 0; i < stack->len; i++) {
        const hd_named_frame *frame = FRAME(stack, i);
        json_array_append_new(frames, hd_json_frame(frame->function, frame->file, frame->line));
    }
    return frames;
}

static json_t *json_entry(const hd_finding *entry)
{
    json_t *object = json_pack("{so so so so}", "ranks", hd_json_rank_set(entry->ranks), "message",
                               hd_json_text(entry->message), "stack", hd_json_stack(entry->stack),
                               "waits_for", hd_json_rank_set(entry->waits_for));
    if (entry->thread_wait.exists) {
        json_object_set_new(object, "thread", json_integer(entry->thread_wait.waiter));
        json_object_set_new(object, "waits_for_thread", json_integer(entry->thread_wait.awaited));
    }
    return object;
}

static json_t *json_settings(const GArray *settings)
{
    json_t *object = settings->len ? json_object() : json_null();
    for (guint i = 0; i < settings->len; i++) {
        const hd_setting *setting = &g_array_index(settings, hd_setting, i);
        json_object_set_new(object, setting->name, hd_json_text(setting->value));
    }
    return object;
}

static json_t *json_finding(const hd_finding *finding)
{
    json_t *object = json_pack("{ss ss ss?}", "kind", hd_finding_kind_name(finding->kind), "class",
                               hd_finding_is_advice(finding) ? "advice" : "fault", "cause",
                               hd_cause_name(finding->cause));
    if (finding->step)
        json_object_set_new(object, "step", json_integer(finding->step));
    json_object_update_new(object, json_entry(finding));
    json_object_set_new(object, "cure", hd_json_text(hd_finding_cure(finding)));
    json_object_set_new(object, "settings", json_settings(finding->settings));
    if (finding->check_rule) {
        json_object_set_new(object, "rule", hd_json_text(finding->check_rule));
        json_object_set_new(object, "count", json_integer((json_int_t)finding->count));
        json_object_set_new(object, "bytes", json_integer((json_int_t)finding->bytes));
    }
    if (finding->saving_seconds > 0)
        json_object_set_new(object, "saving_seconds", json_real(finding->saving_seconds));
    if (finding->culprit) {
        json_t *culprit = json_entry(finding->culprit);
        json_object_del(culprit, "stack");
        json_object_set_new(object, "culprit", culprit);
    }
    json_t *related = json_array();
    for (guint i = 0; i < finding->related->len; i++)
        json_array_append_new(related, json_entry(finding->related->pdata[i]));
    json_object_set_new(object, "related", related);
    return object;
}

json_t *hd_json_findings(const GPtrArray *findings)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(list, json_finding(g_ptr_array_index(findings, i)));
    return list;
}
