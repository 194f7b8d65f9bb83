/* The hot loops: where each is, its time, and what its instructions are. */
#include "built_with.h"
#include "host/loops/stored_loops.h"
#include "host/report/site_scales.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

/* Of a loop's register samples, for what they showed to be worth a note. */
#define NOTABLE_PART 4

typedef struct {
    const hd_loop *loop;
    double cost;   /* with what it calls, but not the loops in it */
    double called; /* the part of that in calls */
    double nest;   /* with the loops in it */
} costed_loop;

typedef struct {
    hd_loops *loops;
    GArray *rows; /* costed_loop, the costliest first */
} loop_list;

static void clear_list(loop_list *list)
{
    g_clear_pointer(&list->loops, hd_loops_free);
    g_clear_pointer(&list->rows, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(loop_list, clear_list)

static int costliest_first(const void *a, const void *b)
{
    const costed_loop *first = a, *second = b;
    return (first->cost < second->cost) - (first->cost > second->cost);
}

static bool refuse_unsought(GError **error)
{
    return hd_fail(error,
                   "this recording has no loops, as the heddle that made it had no decoder.\n%s",
                   HD_WITH_LOOPS ? "Run the job again with this heddle."
                                 : "Nor has this one. Build it with Zydis 4 on x86-64, or Capstone "
                                   "5 on aarch64, and run the job again.");
}

static bool read_list(const hd_report *report, loop_list *list, GError **error)
{
    list->rows = g_array_new(FALSE, TRUE, sizeof(costed_loop));
    if (!(list->loops = hd_loops_read(report->recording, HD_LOOPS_WITH_TIMES, error)))
        return false;
    if (report->metric->kind != HD_METRIC_SAMPLED || report->filter.metric == HD_METRIC_IDLE)
        return hd_fail(error, "--metric %s is not kept for loops.\nUse --view lines for it.",
                       report->metric->name);
    if (!list->loops->were_sought)
        return refuse_unsought(error);
    g_autofree hd_site_scale *scales = hd_site_scales(report, error);
    if (!scales)
        return false;
    guint count = list->loops->loops->len;
    g_array_set_size(list->rows, count);
    costed_loop *rows = (costed_loop *)list->rows->data;
    for (guint i = 0; i < list->loops->times->len; i++) {
        const hd_loop_time *time = &g_array_index(list->loops->times, hd_loop_time, i);
        double called = scales[time->site].called * (double)time->called_ns;
        rows[time->loop].cost += scales[time->site].own * (double)time->own_ns + called;
        rows[time->loop].called += called;
    }
    for (guint i = count; i-- > 0;) {
        rows[i].loop = hd_loop_at(list->loops, i);
        rows[i].nest += rows[i].cost;
        if (rows[i].loop->parent)
            rows[rows[i].loop->parent - 1].nest += rows[i].nest;
    }
    g_array_sort(list->rows, costliest_first);
    return true;
}

/* The file may come from anyone. */
static uint64_t whole_amount(const hd_report *report, double cost)
{
    return cost < (double)report->total ? (uint64_t)(cost + 0.5) : report->total;
}

static char *place_of(const hd_paths *paths, const hd_loop *loop)
{
    g_autofree char *place = hd_module_label(hd_site_function(paths, loop->site)->module);
    if (!loop->first_line)
        return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", place, loop->address);
    g_autofree char *start =
        hd_place(hd_paths_file(paths, hd_paths_site(paths, loop->site)->file), loop->first_line);
    return loop->last_line > loop->first_line ? g_strdup_printf("%s-%u", start, loop->last_line)
                                              : g_strdup(start);
}

static bool is_notable(const hd_loop *loop, uint32_t samples)
{
    return samples > 1 && samples >= loop->register_samples / NOTABLE_PART;
}

static char *notes_on(const hd_report *report, const loop_list *list, const costed_loop *row)
{
    const hd_loop *loop = row->loop;
    const hd_hot_function *function = hd_hot_function_at(list->loops, loop->function);
    GString *notes = g_string_new(NULL);
    if (report->job->steps->len)
        g_string_append_printf(notes, ", step %u", function->step);
    if (hd_is_unoptimised(function))
        g_string_append(notes, ", unoptimised");
    if (loop->pattern.stride)
        g_string_append_printf(notes, ", stride %s%s", loop->pattern.stride_is_mean ? "~" : "",
                               hd_bytes(loop->pattern.stride).text);
    if (is_notable(loop, loop->denormal_samples))
        g_string_append(notes, ", denormals");
    if (is_notable(loop, loop->sharing_samples))
        g_string_append(notes, ", false sharing");
    if (loop->pattern.shape == HD_SHAPE_RECURRENCE)
        g_string_append(notes, ", recurrence");
    if (row->called * NOTABLE_PART > row->cost)
        g_string_append_printf(notes, ", %.0f%% in calls", 100 * row->called / row->cost);
    return g_string_free(g_string_erase(notes, 0, notes->len ? 2 : 0), FALSE);
}

static void add_row(hd_text_table *table, const hd_report *report, const loop_list *list,
                    const costed_loop *row)
{
    const hd_mix *mix = &row->loop->mix;
    hd_text_table_figure(table, hd_report_amount(report, whole_amount(report, row->cost)));
    hd_text_table_figure(table, hd_percent(row->cost, (double)report->total));
    if (mix->floating)
        hd_text_table_cell(table, "%.0f%%", 100 * hd_vector_share(mix));
    else
        hd_text_table_cell(table, "-");
    hd_text_table_take(table,
                       mix->vector_bits ? g_strdup_printf("%u", mix->vector_bits) : g_strdup("-"));
    hd_text_table_cell(table, "%u", mix->instructions);
    hd_text_table_cell(table, "%u/%u/%u/%u", mix->arithmetic, mix->memory, mix->divisions,
                       mix->calls);
    const hd_paths *paths = report->job->paths;
    hd_text_table_cell(table, "%s", hd_site_name(paths, row->loop->site));
    hd_text_table_take(table, place_of(paths, row->loop));
    hd_text_table_link(table, hd_site_name(paths, row->loop->site),
                       hd_paths_file(paths, hd_paths_site(paths, row->loop->site)->file),
                       row->loop->first_line);
    hd_text_table_take(table, notes_on(report, list, row));
}

static void print_unjudged(const hd_report *report, const hd_text *text, const hd_loops *loops)
{
    for (guint i = 0; i < loops->functions->len; i++) {
        const hd_hot_function *function = hd_hot_function_at(loops, i);
        if (function->build == HD_BUILD_UNJUDGED)
            hd_text_line(
                text, HD_STYLE_PLAIN,
                "Not judged: %s (%s), which is very large, holds data, or could not be decoded.",
                hd_site_name(report->job->paths, function->site),
                hd_nanoseconds(function->time_ns).text);
    }
}

static bool print_loops(const hd_report *report, const hd_text *text, GError **error)
{
    const hd_column columns[] = {{hd_report_column(report), HD_COLUMN_NUMBER},
                                 {NULL, HD_COLUMN_NUMBER},
                                 {"vector", HD_COLUMN_NUMBER},
                                 {"bits", HD_COLUMN_NUMBER},
                                 {"size", HD_COLUMN_NUMBER},
                                 {"mix", HD_COLUMN_NUMBER},
                                 {"function", HD_COLUMN_NAME},
                                 {"where", HD_COLUMN_PLACE},
                                 {NULL, HD_COLUMN_TEXT}};
    g_auto(loop_list) list = {0};
    if (!read_list(report, &list, error))
        return false;
    if (!hd_report_heading(report, text, "Loops"))
        return true;
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = 0;
    for (; shown < list.rows->len; shown++) {
        const costed_loop *row = &g_array_index(list.rows, costed_loop, shown);
        uint64_t amount = whole_amount(report, row->cost);
        if (!amount || !hd_report_shows(report, amount, amount))
            break;
        add_row(table, report, &list, row);
    }
    if (shown) {
        hd_text_table_print(table, text);
        hd_text_line(text, HD_STYLE_FAINT,
                     "vector: the share of the floating-point instructions that work on several "
                     "numbers at once.");
        hd_text_line(text, HD_STYLE_FAINT,
                     "size: instructions, less inner loops. mix: those of "
                     "arithmetic/memory/division/calls.");
    } else {
        hd_text_line(text, HD_STYLE_PLAIN, "  No loop of compiled code holds much of it.");
    }
    print_unjudged(report, text, list.loops);
    if (shown && hd_scales_are_estimates(report))
        hd_text_line(text, HD_STYLE_FAINT,
                     "Loops on one line share its cost as they share its time in the whole job.");
    hd_report_footing(report, text);
    return true;
}

static json_t *number_or_null(uint64_t number)
{
    return number ? json_integer((json_int_t)number) : json_null();
}

static json_t *json_of(const hd_report *report, const loop_list *list, const costed_loop *row)
{
    const hd_paths *paths = report->job->paths;
    const hd_loop *loop = row->loop;
    const hd_mix *mix = &loop->mix;
    const hd_hot_function *function = hd_hot_function_at(list->loops, loop->function);
    json_t *entry = hd_json_site(paths, loop->site);
    hd_json_set_amount(entry, "", report->metric->unit, whole_amount(report, row->cost));
    hd_json_set_amount(entry, "called_", report->metric->unit, whole_amount(report, row->called));
    hd_json_set_amount(entry, "nest_", report->metric->unit, whole_amount(report, row->nest));
    json_object_update_new(
        entry,
        json_pack("{sf si so so so sI si si sb so sb sb sb s{si si si si si si}}", "vector_share",
                  hd_vector_share(mix), "vector_bits", mix->vector_bits, "first_line",
                  number_or_null(loop->first_line), "last_line", number_or_null(loop->last_line),
                  "module", hd_json_text(hd_site_function(paths, loop->site)->module), "address",
                  (json_int_t)loop->address, "depth", loop->depth, "step", function->step,
                  "unoptimised", hd_is_unoptimised(function), "stride_bytes",
                  number_or_null(loop->pattern.stride), "recurrence",
                  loop->pattern.shape == HD_SHAPE_RECURRENCE, "denormals",
                  is_notable(loop, loop->denormal_samples), "false_sharing",
                  is_notable(loop, loop->sharing_samples), "instructions", "all", mix->instructions,
                  "arithmetic", mix->arithmetic, "floating_point", mix->floating, "memory",
                  mix->memory, "division", mix->divisions, "calls", mix->calls));
    return entry;
}

static bool add_loops(const hd_report *report, json_t *root, GError **error)
{
    g_auto(loop_list) list = {0};
    if (!read_list(report, &list, error))
        return false;
    json_t *loops = json_array(), *unjudged = json_array();
    for (guint i = 0; i < list.rows->len; i++) {
        const costed_loop *row = &g_array_index(list.rows, costed_loop, i);
        if (row->nest > 0)
            json_array_append_new(loops, json_of(report, &list, row));
    }
    for (guint i = 0; i < list.loops->functions->len; i++) {
        if (hd_hot_function_at(list.loops, i)->build == HD_BUILD_UNJUDGED)
            json_array_append_new(unjudged, hd_json_site(report->job->paths,
                                                         hd_hot_function_at(list.loops, i)->site));
    }
    json_object_set_new(root, "loops", loops);
    json_object_set_new(root, "unjudged", unjudged);
    return true;
}

const hd_view hd_view_loops = {.name = "loops", .text = print_loops, .json = add_loops};
