#include "host/report/stack_groups_text.h"

#include "core/base/classifier.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

#include <string.h>

#define FRAME(stack, i) (&g_array_index(stack, hd_named_frame, i))

static char *label_of(const hd_finding *group)
{
    g_autofree char *label = hd_rank_set_label(group->ranks);
    if (group->count == hd_rank_set_size(group->ranks))
        return g_steal_pointer(&label);
    return g_strdup_printf("%s (%s)", label, hd_count_of(group->count, "thread").text);
}

/* The innermost frame in the user's own source, or else the innermost that is not MPI's. */
static guint own_frame(const hd_named_stack *stack)
{
    for (guint i = 0; i < stack->len; i++) {
        if (hd_is_users_file(FRAME(stack, i)->file))
            return i;
    }
    return stack->len > 1 && hd_stack_mpi_function(stack) == FRAME(stack, 0)->function;
}

static void add_brief_row(hd_text_table *table, const hd_finding *group)
{
    const hd_named_stack *stack = group->stack;
    guint own = own_frame(stack);
    const hd_named_frame *frame = stack->len ? FRAME(stack, own) : &(hd_named_frame){0};
    hd_text_table_take(table, label_of(group));
    hd_text_table_cell(table, "%s", group->message);
    hd_text_table_cell(table, "%s", own > 0 ? FRAME(stack, own - 1)->function : "");
    hd_text_table_cell(table, "%s", frame->function ? frame->function : "");
    hd_text_table_take(table, hd_place(frame->file, frame->line));
}

void hd_print_stack_groups_briefly(const hd_text *text, hd_stack_groups *groups, guint limit)
{
    static const hd_column columns[] = {{NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_NAME},
                                        {NULL, HD_COLUMN_NAME},
                                        {NULL, HD_COLUMN_PLACE}};
    const GPtrArray *sorted = hd_stack_groups_sorted(groups);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(sorted->len, limit); i++)
        add_brief_row(table, g_ptr_array_index(sorted, i));
    hd_text_table_print(table, text);
    if (sorted->len > limit)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s",
                     hd_count_of(sorted->len - limit, "more group").text);
}

static guint length_without_start_up(const hd_named_stack *stack)
{
    static const char *const names[] = {"__libc_start_call_main", "__libc_start_main",
                                        "start_thread", NULL};
    for (guint i = 1; i < stack->len; i++) {
        if (g_strv_contains(names, FRAME(stack, i)->function))
            return i;
    }
    return stack->len;
}

void hd_print_stack_groups(const hd_text *text, hd_stack_groups *groups)
{
    const GPtrArray *sorted = hd_stack_groups_sorted(groups);
    for (guint i = 0; i < sorted->len; i++) {
        const hd_finding *group = g_ptr_array_index(sorted, i);
        g_autofree char *label = label_of(group);
        if (i > 0)
            hd_text_newline(text);
        hd_text_line(text, HD_STYLE_STRONG, "%s%s%s", label, *group->message ? ": " : "",
                     group->message);
        hd_print_stack(text, &(GArray){group->stack->data, length_without_start_up(group->stack)});
    }
}

json_t *hd_json_stack_groups(hd_stack_groups *groups)
{
    const GPtrArray *sorted = hd_stack_groups_sorted(groups);
    json_t *list = json_array();
    for (guint i = 0; i < sorted->len; i++) {
        const hd_finding *group = g_ptr_array_index(sorted, i);
        json_array_append_new(list, json_pack("{sosIsoso}", "ranks", hd_json_rank_set(group->ranks),
                                              "threads", (json_int_t)group->count, "motion",
                                              hd_json_text(*group->message ? group->message : NULL),
                                              "stack", hd_json_stack(group->stack)));
    }
    return list;
}
