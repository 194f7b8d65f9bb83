#include "host/report/job_stacks_text.h"

#include "host/report/stack_groups_text.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

#include <string.h>

#define BRIEF_GROUPS 12
#define MESSAGE_ROWS 40

static void print_heading(const hd_text *text, const hd_job_stacks *stacks)
{
    uint64_t read = hd_rank_set_size(stacks->read);
    g_autoptr(GString) line = g_string_new("");
    if (read < (uint64_t)stacks->size)
        g_string_append_printf(line, "%s of ", hd_count(read).text);
    g_string_append_printf(line, "%s with %s", hd_count_of(stacks->size, "rank").text,
                           hd_count_of(hd_stack_groups_sorted(stacks->groups)->len, "stack").text);
    if (stacks->looks > 1)
        g_string_append_printf(line, ", over %s", hd_count_of(stacks->looks, "snapshot").text);
    hd_text_line(text, HD_STYLE_STRONG, "%s:", line->str);
}

static const char *const kind_names[HD_PENDING_KINDS] = {"send", "receive", "unexpected"};

#define MESSAGE(snapshot, i) (&g_array_index((snapshot)->pending, hd_pending_message, i))

static char *number_or_any(int32_t number, const char *noun)
{
    return number < 0 ? g_strdup_printf("any %s", noun) : g_strdup_printf("%s %d", noun, number);
}

static void add_message_row(hd_text_table *table, int32_t rank, const hd_pending_message *message)
{
    g_autofree char *peer = number_or_any(message->peer, "rank");
    hd_text_table_cell(table, "rank %d", rank);
    hd_text_table_cell(table, "%s %s %s", kind_names[message->kind],
                       message->kind == HD_PENDING_SEND ? "to" : "from", peer);
    hd_text_table_take(table, number_or_any(message->tag, "tag"));
    hd_text_table_figure(table, hd_bytes(message->bytes));
    hd_text_table_cell(table, "%s", message->communicator);
}

static void print_messages(const hd_text *text, const hd_job_stacks *stacks)
{
    static const hd_column columns[] = {{NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_TEXT},
                                        {NULL, HD_COLUMN_NUMBER},
                                        {NULL, HD_COLUMN_TEXT}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    uint64_t count = 0;
    const char *reason = NULL;
    for (guint i = 0; i < stacks->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = stacks->snapshots->pdata[i];
        reason = reason ? reason : snapshot->pending_problem;
        for (guint k = 0; snapshot->pending && k < snapshot->pending->len; k++) {
            if (count++ < MESSAGE_ROWS)
                add_message_row(table, snapshot->rank, MESSAGE(snapshot, k));
        }
    }
    if (count > 0 || reason)
        hd_text_newline(text);
    if (count > 0) {
        hd_text_line(text, HD_STYLE_STRONG, "Pending messages:");
        hd_text_table_print(table, text);
    }
    if (count > MESSAGE_ROWS)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s more; --json lists all",
                     hd_count(count - MESSAGE_ROWS).text);
    if (reason)
        hd_text_line(text, HD_STYLE_FAINT, "%s messages are not shown: %s.",
                     count > 0 ? "Some ranks'" : "Pending", reason);
}

void hd_print_job_stacks(const hd_text *text, const hd_job_stacks *stacks)
{
    for (guint i = 0; i < stacks->findings->len; i++) {
        hd_print_finding_briefly(text, g_ptr_array_index(stacks->findings, i));
        hd_text_newline(text);
    }
    if (stacks->size > 1) {
        print_heading(text, stacks);
        hd_print_stack_groups_briefly(text, stacks->groups, BRIEF_GROUPS);
        hd_text_newline(text);
    }
    hd_print_stack_groups(text, stacks->groups);
    print_messages(text, stacks);
}

void hd_say_stacks_problems(const hd_job_stacks *stacks, const char *subject)
{
    for (guint i = 0; i < stacks->problems->len; i++) {
        const hd_stacks_problem *problem = g_ptr_array_index(stacks->problems, i);
        g_autofree char *label = hd_rank_set_label(problem->ranks);
        if (problem->ranks->len)
            hd_say("%s%s: %s", hd_rank_set_size(problem->ranks) > 1 ? "each of " : "",
                   subject ? subject : label, problem->message);
        else
            hd_say("%s", problem->message);
    }
}

static json_t *json_message(int32_t rank, const hd_pending_message *message)
{
    return json_pack("{sisssososIso}", "rank", rank, "kind", kind_names[message->kind], "peer",
                     message->peer < 0 ? json_null() : json_integer(message->peer), "tag",
                     message->tag < 0 ? json_null() : json_integer(message->tag), "bytes",
                     (json_int_t)message->bytes, "communicator",
                     hd_json_text(message->communicator));
}

static json_t *json_messages(const hd_job_stacks *stacks)
{
    json_t *list = NULL;
    for (guint i = 0; i < stacks->snapshots->len; i++) {
        const hd_process_snapshot *snapshot = stacks->snapshots->pdata[i];
        if (!list && snapshot->pending)
            list = json_array();
        for (guint k = 0; snapshot->pending && k < snapshot->pending->len; k++)
            json_array_append_new(list, json_message(snapshot->rank, MESSAGE(snapshot, k)));
    }
    return list ? list : json_null();
}

static json_t *json_problems(const hd_job_stacks *stacks)
{
    json_t *list = json_array();
    for (guint i = 0; i < stacks->problems->len; i++) {
        const hd_stacks_problem *problem = g_ptr_array_index(stacks->problems, i);
        json_array_append_new(list, json_pack("{soso}", "ranks", hd_json_rank_set(problem->ranks),
                                              "message", hd_json_text(problem->message)));
    }
    return list;
}

json_t *hd_json_job_stacks(const hd_job_stacks *stacks)
{
    json_t *value = json_pack("{sisi}", "ranks", stacks->size, "snapshots", (int)stacks->looks);
    json_object_set_new(value, "groups", hd_json_stack_groups(stacks->groups));
    json_object_set_new(value, "findings", hd_json_findings(stacks->findings));
    json_object_set_new(value, "messages", json_messages(stacks));
    json_object_set_new(value, "problems", json_problems(stacks));
    json_object_set_new(value, "longest_stop_seconds", hd_json_seconds(stacks->stopped_ns));
    return value;
}
