#include "host/report/steps_table.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "host/blame/chosen_load.h"
#include "host/model/job_step.h"
#include "host/report/each_step.h"
#include "host/report/findings.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

/* The efficiency of a step that does little but start MPI would rest on a few samples. */
#define LEAST_RUNTIME_NS (20 * HD_MILLISECOND)

typedef struct {
    uint32_t number;
    const hd_job_step *step;
    hd_load load;
} row;

static bool add_row(hd_recording *step, const hd_filter *filter, void *rows, GError **error)
{
    row added = {.number = step->step, .step = hd_job_step_at(step->whole->job, step->step)};
    if (!hd_chosen_load(step, filter, &added.load, error))
        return false;
    g_array_append_val(rows, added);
    return true;
}

static GArray *read_rows(const hd_report *report, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(row));
    return hd_each_step(report, add_row, rows, error) ? g_steal_pointer(&rows) : NULL;
}

/* NULL for none. */
static const hd_finding *gravest_fault(const hd_job_step *step)
{
    return step->findings->len && !hd_finding_is_advice(step->findings->pdata[0])
               ? step->findings->pdata[0]
               : NULL;
}

static bool has_failed(const hd_job_step *step)
{
    return gravest_fault(step) || step->exit_status > 0;
}

static int by_interest(gconstpointer a, gconstpointer b)
{
    const hd_job_step *first = ((const row *)a)->step, *second = ((const row *)b)->step;
    if (has_failed(first) != has_failed(second))
        return has_failed(first) ? -1 : 1;
    return (first->wall_ns < second->wall_ns) - (first->wall_ns > second->wall_ns);
}

static int by_number(gconstpointer a, gconstpointer b)
{
    return ((const row *)a)->number < ((const row *)b)->number ? -1 : 1;
}

/* Without the folders of programs, which would push their names out of the column. */
static char *brief_command(char *const *command)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (; *command; command++) {
        bool is_path = **command == '/' && *hd_file_name(*command);
        g_ptr_array_add(words, is_path ? (char *)hd_file_name(*command) : *command);
    }
    g_ptr_array_add(words, NULL);
    return hd_shell_words((char **)words->pdata);
}

static void add_cells(hd_text_table *table, const row *shown)
{
    const hd_job_step *step = shown->step;
    const hd_finding *fault = gravest_fault(step);
    hd_efficiency efficiency = {0};
    bool is_judged = hd_efficiency_of(&shown->load, &efficiency) && !shown->load.unknown_workers &&
                     shown->load.runtime_ns >= LEAST_RUNTIME_NS && (!fault || fault->check_rule);
    hd_text_table_cell(table, "%u", shown->number);
    hd_text_table_figure(table, hd_nanoseconds(step->start_ns));
    hd_text_table_figure(table, hd_nanoseconds(step->wall_ns));
    hd_text_table_figure(table, hd_count((uint64_t)step->ranks));
    const double shares[] = {efficiency.parallel, efficiency.load_balance,
                             efficiency.communication};
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        hd_text_table_take(table,
                           is_judged ? g_strdup_printf("%.0f%%", 100 * shares[i]) : g_strdup("-"));
    hd_text_table_take(table, brief_command(step->command));
    hd_text_table_take(table, fault ? g_strdup(hd_finding_kind_name(fault->kind))
                              : step->exit_status > 0
                                  ? g_strdup_printf("exit %d", step->exit_status)
                                  : g_strdup(""));
}

bool hd_print_steps(const hd_report *report, const hd_text *text, guint most_rows, GError **error)
{
    static const hd_column columns[] = {{"step", HD_COLUMN_NUMBER},
                                        {"start", HD_COLUMN_NUMBER},
                                        {"time", HD_COLUMN_NUMBER},
                                        {"ranks", HD_COLUMN_NUMBER},
                                        {"efficiency", HD_COLUMN_NUMBER},
                                        {"balance", HD_COLUMN_NUMBER},
                                        {"comm.", HD_COLUMN_NUMBER},
                                        {"command", HD_COLUMN_PLACE},
                                        {NULL, HD_COLUMN_NOTE}};
    g_autoptr(GArray) rows = read_rows(report, error);
    if (!rows)
        return false;
    guint left_out = rows->len - MIN(rows->len, most_rows);
    g_array_sort(rows, by_interest);
    g_array_sort(g_array_set_size(rows, rows->len - left_out), by_number);
    hd_text_line(text, HD_STYLE_STRONG, "Each launch is a step; --step N shows one alone");
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++)
        add_cells(table, &g_array_index(rows, row, i));
    hd_text_table_print(table, text);
    if (left_out)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s: see --view steps",
                     hd_count_of(left_out, "more step").text);
    return true;
}

json_t *hd_json_efficiency(const hd_load *load)
{
    hd_efficiency efficiency;
    if (!hd_efficiency_of(load, &efficiency) || load->unknown_workers)
        return json_null();
    return json_pack("{sf sf sf so so sI so sf}", "parallel", efficiency.parallel, "load_balance",
                     efficiency.load_balance, "communication", efficiency.communication,
                     "serialisation",
                     efficiency.is_split ? json_real(efficiency.serialisation) : json_null(),
                     "transfer", efficiency.is_split ? json_real(efficiency.transfer) : json_null(),
                     "workers", (json_int_t)load->workers, "runtime_seconds",
                     hd_json_seconds(load->runtime_ns), "preempted", efficiency.preempted);
}

static json_t *step_json(uint32_t number, const hd_job_step *step)
{
    return json_pack(
        "{sI so si so so so sn}", "step", (json_int_t)number, "command",
        hd_json_texts(step->command), "ranks", step->ranks, "start_seconds",
        hd_json_seconds(step->start_ns), "wall_seconds", hd_json_seconds(step->wall_ns), "exit",
        step->exit_status == HD_EXIT_UNKNOWN ? json_null() : json_integer(step->exit_status),
        "efficiency");
}

json_t *hd_json_steps(const hd_report *report, GError **error)
{
    g_autoptr(GArray) rows = read_rows(report, error);
    if (!rows)
        return NULL;
    json_t *steps = json_array();
    for (uint32_t number = 1; number <= report->job->steps->len; number++)
        json_array_append_new(steps, step_json(number, hd_job_step_at(report->job, number)));
    for (guint i = 0; i < rows->len; i++) {
        const row *chosen = &g_array_index(rows, row, i);
        json_object_set_new(json_array_get(steps, chosen->number - 1), "efficiency",
                            hd_json_efficiency(&chosen->load));
    }
    return steps;
}
