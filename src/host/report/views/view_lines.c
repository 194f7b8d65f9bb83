/* Annotated source: the costly lines of each file, with their neighbours. */
#include "host/query/callers.h"
#include "host/query/own_lines.h"
#include "host/report/listing.h"
#include "host/report/report.h"
#include "host/report/text/names.h"
#include "host/report/text/source.h"
#include "host/report/text/text_table.h"

#define CONTEXT 2

typedef struct {
    hd_id file;
    uint32_t number;
    hd_total cost;
    uint64_t file_ns; /* orders the files: the file's own time, with the library code it calls */
    /* Of a line of the user's Python, with the libraries and the native code that it calls. */
    uint64_t interpreter, native;
    bool is_split;
} costly_line;

static int by_file_and_line(gconstpointer left, gconstpointer right)
{
    const costly_line *a = left, *b = right;
    if (a->file_ns != b->file_ns)
        return a->file_ns > b->file_ns ? -1 : 1;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static uint64_t *time_by_file(const hd_report *report)
{
    const hd_paths *paths = report->job->paths;
    uint64_t *file_ns = g_new0(uint64_t, paths->files->len);
    g_autoptr(GArray) totals = hd_own_line_totals(paths, report->costs, &report->filter);
    for (guint i = 0; i < totals->len; i++) {
        const hd_total *total = &g_array_index(totals, hd_total, i);
        file_ns[hd_paths_site(paths, total->site)->file] += total->self;
    }
    return file_ns;
}

/* An import counts as the interpreter's work, whatever it loads. */
static void split_python_lines(const hd_report *report, GArray *lines)
{
    const hd_paths *paths = report->job->paths;
    g_autoptr(hd_id_map) index = hd_id_map_new();
    for (guint i = 0; i < lines->len; i++) {
        costly_line *line = &g_array_index(lines, costly_line, i);
        line->is_split = hd_site_function(paths, line->cost.site)->kind == HD_FRAME_PYTHON &&
                         hd_is_users_file(hd_paths_file(paths, line->file));
        if (line->is_split)
            hd_id_map_add(index, line->file, line->number, i + 1);
    }
    g_autofree guint *numbers = g_new0(guint, paths->paths->len); /* of the innermost such line */
    for (hd_id path = 1; path < paths->paths->len; path++) {
        const hd_site *site = hd_path_site(paths, path);
        guint own = hd_id_map_find(index, site->file, site->line);
        numbers[path] = own ? own : numbers[hd_paths_path(paths, path)->parent];
    }
    for (guint i = 0; i < report->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(report->costs, i);
        guint number = numbers[cost->path];
        if (!number)
            continue;
        const hd_function *leaf = hd_path_function(paths, cost->path);
        costly_line *line = &g_array_index(lines, costly_line, number - 1);
        *(leaf->kind == HD_FRAME_PYTHON || leaf->marker == HD_MARKER_IMPORT ? &line->interpreter
                                                                            : &line->native) +=
            hd_cost_value(cost, &report->filter);
    }
}

/* Also sums the cost of code without lines, by module. */
static GArray *costly_lines(const hd_report *report, GHashTable *lineless)
{
    const hd_paths *paths = report->job->paths;
    g_autoptr(hd_call_tree) tree = hd_call_tree_new(paths, report->costs, &report->filter,
                                                    HD_TREE_BY_LINE | HD_TREE_NO_START_UP);
    g_autoptr(GArray) totals = hd_totals(tree);
    g_autofree bool *matches = report->function ? hd_matching_keys(tree, report->function) : NULL;
    g_autofree uint64_t *file_ns = time_by_file(report);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(costly_line));
    for (guint i = 0; i < totals->len; i++) {
        const hd_total *total = &g_array_index(totals, hd_total, i);
        const hd_site *site = hd_paths_site(paths, total->site);
        if (matches && !matches[total->key])
            continue;
        if (site->file && site->line) {
            g_array_append_vals(lines,
                                &(costly_line){.file = site->file,
                                               .number = site->line,
                                               .cost = *total,
                                               .file_ns = file_ns[site->file]},
                                1);
        } else if (total->self) {
            gpointer module = (gpointer)hd_site_function(paths, total->site)->module;
            gsize sum = GPOINTER_TO_SIZE(g_hash_table_lookup(lineless, module)) + total->self;
            g_hash_table_insert(lineless, module, GSIZE_TO_POINTER(sum));
        }
    }
    split_python_lines(report, lines);
    g_array_sort(lines, by_file_and_line);
    return lines;
}

static void add_share(hd_text_table *table, const hd_report *report, uint64_t amount)
{
    hd_text_table_cell(table, "%s",
                       amount ? hd_percent((double)amount, (double)report->total).text : "");
}

/* `line` is the nearest one in the file that has a cost. */
static void add_row(hd_text_table *table, const hd_report *report, const costly_line *line,
                    uint32_t number, bool is_split)
{
    const hd_total *cost = line->number == number ? &line->cost : NULL;
    uint64_t own = !cost ? 0 : is_split ? line->interpreter + line->native : cost->self;
    g_autofree char *source = hd_source_text(report->recording, line->file, number);
    if (!source && !cost)
        return;
    double whole = (double)report->total;
    hd_text_table_cell(table, "%s", cost ? hd_report_amount(report, cost->total).text : "");
    hd_text_table_cell(table, "%s", cost ? hd_percent((double)cost->total, whole).text : "");
    add_share(table, report, cost && is_split ? line->interpreter : own);
    if (is_split)
        add_share(table, report, cost ? line->native : 0);
    hd_text_table_cell(table, "%u", number);
    hd_text_table_style(table, HD_STYLE_FAINT);
    if (source)
        hd_text_table_cell(table, "%s", source);
    else
        hd_text_table_cell(table, "(in %s)", hd_site_name(report->job->paths, cost->site));
    if (!cost)
        hd_text_table_style(table, HD_STYLE_FAINT);
    else if ((double)own >= whole / 20)
        hd_text_table_style(table, HD_STYLE_STRONG);
}

static void add_gap(hd_text_table *table, size_t columns)
{
    for (size_t column = 0; column < columns; column++)
        hd_text_table_cell(table, "%s", column == columns - 2 ? ":" : "");
}

static void print_file(const hd_report *report, const hd_text *text, const costly_line *lines,
                       const costly_line *end)
{
    hd_column columns[6] = {{hd_report_column(report), HD_COLUMN_NUMBER},
                            {"total", HD_COLUMN_NUMBER},
                            {lines->is_split ? "interpreter" : "self", HD_COLUMN_NUMBER},
                            {"native", HD_COLUMN_NUMBER}};
    size_t count = lines->is_split ? 4 : 3;
    columns[count++] = (hd_column){"line", HD_COLUMN_NUMBER};
    columns[count++] = (hd_column){NULL, HD_COLUMN_TEXT};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, count);
    const costly_line *unprinted = lines;
    int64_t printed = 0;
    for (const costly_line *line = lines; line < end; line++) {
        if (!report->function && !hd_report_shows(report, line->cost.total, line->cost.running))
            continue;
        int64_t first = MAX((int64_t)line->number - CONTEXT, printed + 1);
        if (printed && first > printed + 1)
            add_gap(table, count);
        printed = MIN((int64_t)line->number + CONTEXT, (int64_t)UINT32_MAX);
        for (int64_t number = first; number <= printed; number++) {
            while (unprinted + 1 < end && unprinted->number < number)
                unprinted++;
            add_row(table, report, unprinted, (uint32_t)number, lines->is_split);
        }
    }
    if (!printed)
        return;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_ACCENT, "%s", hd_paths_file(report->job->paths, lines->file));
    hd_text_table_print(table, text);
}

static bool has_source(const hd_report *report, const costly_line *line)
{
    /* Python's libraries have source, but their time shows at the user's lines. */
    if (hd_site_function(report->job->paths, line->cost.site)->kind == HD_FRAME_PYTHON)
        return line->is_split;
    g_autofree char *source = hd_recording_source_line(report->recording, line->file, line->number);
    return source || hd_is_users_file(hd_paths_file(report->job->paths, line->file));
}

/* A system library may have lines but no source. One row each will do for them. */
static void print_system_lines(const hd_report *report, const hd_text *text, const GPtrArray *lines)
{
    static const hd_column columns[] = {{NULL, HD_COLUMN_NUMBER},
                                        {NULL, HD_COLUMN_NUMBER},
                                        {NULL, HD_COLUMN_NAME},
                                        {NULL, HD_COLUMN_PLACE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < lines->len; i++) {
        const hd_total *cost = &((const costly_line *)g_ptr_array_index(lines, i))->cost;
        hd_text_table_figure(table, hd_report_amount(report, cost->self));
        hd_text_table_figure(table, hd_percent((double)cost->self, (double)report->total));
        hd_text_table_cell(table, "%s", hd_site_name(report->job->paths, cost->site));
        hd_text_table_take(table, hd_site_place(report->job->paths, cost->site));
    }
    if (!lines->len)
        return;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_ACCENT, "Own %s of lines in system libraries",
                 hd_report_column(report));
    hd_text_table_print(table, text);
}

static void print_files(const hd_report *report, const hd_text *text, const GArray *lines)
{
    g_autoptr(GPtrArray) system_lines = g_ptr_array_new();
    for (guint start = 0, end = 0; start < lines->len; start = end) {
        costly_line *first = &g_array_index(lines, costly_line, start);
        while (end < lines->len && g_array_index(lines, costly_line, end).file == first->file)
            end++;
        if (report->function || has_source(report, first)) {
            print_file(report, text, first, first + (end - start));
            continue;
        }
        for (costly_line *line = first; line < first + (end - start); line++) {
            if (line->cost.self &&
                hd_report_shows(report, line->cost.self, line->cost.self_running))
                g_ptr_array_add(system_lines, line);
        }
    }
    print_system_lines(report, text, system_lines);
}

static int by_falling_time(gconstpointer a, gconstpointer b, gpointer lineless)
{
    gsize left = GPOINTER_TO_SIZE(g_hash_table_lookup(lineless, a));
    gsize right = GPOINTER_TO_SIZE(g_hash_table_lookup(lineless, b));
    return left == right ? g_strcmp0(a, b) : left > right ? -1 : 1;
}

static void print_lineless(const hd_report *report, const hd_text *text, GHashTable *lineless)
{
    static const hd_column columns[] = {
        {NULL, HD_COLUMN_NUMBER}, {NULL, HD_COLUMN_NUMBER}, {NULL, HD_COLUMN_TEXT}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GList) modules =
        g_list_sort_with_data(g_hash_table_get_keys(lineless), by_falling_time, lineless);
    bool any = false;
    for (const GList *module = modules; module; module = module->next) {
        uint64_t self = GPOINTER_TO_SIZE(g_hash_table_lookup(lineless, module->data));
        if (!report->function && !hd_report_shows(report, self, 0))
            break;
        if (!*(const char *)module->data)
            continue; /* MPI calls, regions and markers, which no debug data would help */
        hd_text_table_figure(table, hd_report_amount(report, self));
        hd_text_table_figure(table, hd_percent((double)self, (double)report->total));
        hd_text_table_take(table, hd_place(module->data, 0));
        any = true;
    }
    if (!any)
        return;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_ACCENT,
                 "Code without lines: build it with -g, or install its debug package");
    hd_text_table_print(table, text);
}

/* By function id, whether --function names it. */
static bool *chosen_functions(const hd_report *report)
{
    const hd_paths *paths = report->job->paths;
    bool *is_chosen = g_new0(bool, paths->functions->len);
    g_autofree bool *matches = hd_matching_keys(report->tree, report->function);
    for (hd_id id = 1; id < report->tree->nodes->len; id++) {
        const hd_call_node *node = hd_call_tree_node(report->tree, id);
        is_chosen[hd_paths_site(paths, node->site)->function] |= matches[node->key];
    }
    return is_chosen;
}

static bool print_lines(const hd_report *report, const hd_text *text, GError **error)
{
    if (!hd_report_heading(report, text, "Source lines"))
        return true;
    g_autoptr(GHashTable) lineless = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) lines = costly_lines(report, lineless);
    print_files(report, text, lines);
    print_lineless(report, text, lineless);
    if (!report->function) {
        hd_report_footing(report, text);
        return true;
    }
    g_autofree bool *is_chosen = chosen_functions(report);
    return hd_print_listing(report, text, is_chosen, error);
}

static bool add_lines(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(GHashTable) lineless = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) lines = costly_lines(report, lineless);
    json_t *list = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const costly_line *line = &g_array_index(lines, costly_line, i);
        g_autofree char *source =
            hd_recording_source_line(report->recording, line->file, line->number);
        json_t *entry = hd_json_site(report->job->paths, line->cost.site);
        json_object_set_new(entry, "text", hd_json_text(source));
        hd_json_set_amount(entry, "", report->metric->unit, line->cost.total);
        hd_json_set_amount(entry, "self_", report->metric->unit, line->cost.self);
        if (line->is_split) {
            hd_json_set_amount(entry, "interpreter_", report->metric->unit, line->interpreter);
            hd_json_set_amount(entry, "native_", report->metric->unit, line->native);
        }
        json_array_append_new(list, entry);
    }
    json_object_set_new(root, "lines", list);

    uint64_t without_line = 0;
    g_autoptr(GList) sums = g_hash_table_get_values(lineless);
    for (const GList *sum = sums; sum; sum = sum->next)
        without_line += GPOINTER_TO_SIZE(sum->data);
    g_autofree char *key = g_strconcat(hd_unit_key(report->metric->unit), "_without_lines", NULL);
    json_object_set_new(root, key, hd_json_amount(report->metric->unit, without_line));
    g_autofree bool *is_chosen = report->function ? chosen_functions(report) : NULL;
    return !is_chosen || hd_add_listing(report, root, is_chosen, error);
}

const hd_view hd_view_lines = {
    .name = "lines", .text = print_lines, .json = add_lines, .takes_function = true};
