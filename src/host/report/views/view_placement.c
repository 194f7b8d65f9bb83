/* Draws each thread on the processors of its host. */
#include "host/placement/host_groups.h"
#include "host/report/each_step.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

#include <string.h>

#define MOST_DRAWN_HOSTS 3
#define MOST_HOSTS_IN_JSON 64
#define MOST_ROWS 32 /* for a host that is drawn alone; several get half as many */
#define MOST_CELLS 48
#define LONGEST_LIST 14

typedef struct {
    const hd_report *report;
    const hd_text *text;
    json_t *list;
    uint32_t hosts, shown; /* those that pass the filter, and those of them that were stood for */
} showing;

/* A thread, or all threads of a process. */
typedef struct {
    const hd_placed_process *process;
    const hd_placed_thread *first;
    uint32_t threads;
    hd_processor_mask allowed, used;
    uint64_t cpu_ns, queued_ns;
} row;

/* The processors side by side: by NUMA node, with SMT siblings together. */
typedef struct {
    const hd_host *host;
    GArray *order; /* uint32_t */
    guint in_a_cell;
    bool parts_cores;
} layout;

static int by_place(const void *a, const void *b, void *host)
{
    const hd_processor_record *first = HD_PROCESSOR_OF((const hd_host *)host, *(const uint32_t *)a),
                              *second =
                                  HD_PROCESSOR_OF((const hd_host *)host, *(const uint32_t *)b);
    if (first->node != second->node)
        return first->node < second->node ? -1 : 1;
    return (first->core > second->core) - (first->core < second->core);
}

static layout layout_of(const hd_host *host)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    HD_EACH_PROCESSOR(processor, &host->facts.online)
        g_array_append_val(order, processor);
    g_array_sort_with_data(order, by_place, (void *)host);
    hd_processor_mask cores = hd_cores_of(host, &host->facts.online);
    guint in_a_cell = 1, core_count = hd_mask_count(&cores);
    while (order->len > in_a_cell * MOST_CELLS)
        in_a_cell *= 2;
    return (layout){host, order, in_a_cell,
                    core_count < order->len && core_count + order->len <= MOST_CELLS};
}

/* Each processor has a mark, as an index into `marks`. A cell shows the greatest of its own. */
typedef guint mark_chooser(const hd_host *host, uint32_t processor, const row *drawn);

static char *draw(const layout *map, const char *marks, mark_chooser *choose, const row *drawn)
{
    GString *cells = g_string_new(NULL);
    const hd_processor_record *last = NULL;
    guint held = 0, mark = 0;
    for (guint i = 0; i < map->order->len; i++) {
        uint32_t processor = g_array_index(map->order, uint32_t, i);
        const hd_processor_record *own = HD_PROCESSOR_OF(map->host, processor);
        bool is_new_node = last && own->node != last->node;
        if (is_new_node || (last && map->parts_cores && own->core != last->core))
            g_string_append_c(cells, is_new_node ? '|' : ' ');
        if (!last || is_new_node || held == map->in_a_cell) {
            g_string_append_c(cells, ' ');
            held = mark = 0;
        }
        guint own_mark = choose(map->host, processor, drawn);
        mark = MAX(mark, own_mark);
        cells->str[cells->len - 1] = marks[mark];
        held++;
        last = own;
    }
    return g_string_free(cells, FALSE);
}

#define THREAD_MARKS ".-#"
static guint thread_mark(G_GNUC_UNUSED const hd_host *host, uint32_t processor, const row *drawn)
{
    return hd_mask_has(&drawn->used, processor) ? 2 : hd_mask_has(&drawn->allowed, processor);
}

#define LOAD_MARKS "?0123456789"
static guint load_mark(const hd_host *host, uint32_t processor, G_GNUC_UNUSED const row *drawn)
{
    if (!HD_PROCESSOR_OF(host, processor)->counted_ns)
        return 0;
    return 1 + (guint)MIN(10 * (1 - hd_idle_share(host, processor)), 9);
}

static GArray *rows_of(const hd_report *report, const hd_host *host, bool by_process)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
    for (guint i = 0; i < host->threads->len; i++) {
        const hd_placed_thread *thread = HD_THREAD_OF(host, i);
        const hd_placed_process *process = HD_PROCESS_OF(host, thread->process);
        if (!hd_filter_has_rank(&report->filter, process->rank))
            continue;
        if (!by_process || i == process->first_thread)
            g_array_append_vals(rows, &(row){.process = process, .first = thread}, 1);
        row *sum = &g_array_index(rows, row, rows->len - 1);
        sum->threads++;
        hd_mask_add_all(&sum->allowed, &thread->allowed);
        hd_mask_add_all(&sum->used, &thread->used);
        sum->cpu_ns += thread->cpu_ns;
        sum->queued_ns += thread->queued_ns;
    }
    return rows;
}

static double part_of_life(const row *drawn, uint64_t ns)
{
    double life_ns = (double)MAX(drawn->process->end_ns - drawn->process->start_ns, 1);
    return MIN((double)ns / (life_ns * drawn->threads), 1);
}

/* Waits are compared in tenths, so that healthy rows keep their order. */
static int longest_wait_first(const void *a, const void *b)
{
    const row *first = a, *second = b;
    return (int)(10 * part_of_life(second, second->queued_ns)) -
           (int)(10 * part_of_life(first, first->queued_ns));
}

static char *list_of(const hd_processor_mask *mask)
{
    char *list = hd_mask_format(mask);
    if (strlen(list) <= LONGEST_LIST)
        return list;
    g_free(list);
    return g_strdup_printf("%u of them", hd_mask_count(mask));
}

static void add_row(hd_text_table *table, const layout *map, const row *drawn, bool shows_pid)
{
    hd_text_table_cell(table, "%d", drawn->process->rank);
    hd_text_table_take(table,
                       shows_pid ? g_strdup_printf("%d", drawn->process->pid) : g_strdup(""));
    hd_text_table_cell(table, drawn->threads > 1 ? "all %u" : "%u",
                       drawn->threads > 1 ? drawn->threads : drawn->first->number);
    hd_text_table_cell(table, "%.0f%%", 100 * part_of_life(drawn, drawn->cpu_ns));
    hd_text_table_cell(table, "%.0f%%", 100 * part_of_life(drawn, drawn->queued_ns));
    hd_text_table_take(table, draw(map, THREAD_MARKS, thread_mark, drawn));
    hd_text_table_take(table, list_of(&drawn->allowed));
    const char *library = drawn->threads > 1 ? "" : drawn->first->library;
    hd_text_table_take(table, *library ? hd_module_label(library) : g_strdup(""));
}

static bool has_several_in_a_rank(const GArray *rows)
{
    for (guint i = 1; i < rows->len; i++) {
        const hd_placed_process *last = g_array_index(rows, row, i - 1).process,
                                *own = g_array_index(rows, row, i).process;
        if (own != last && own->rank == last->rank)
            return true;
    }
    return false;
}

static void print_rows(const showing *view, const layout *map)
{
    static const hd_column columns[] = {
        {"rank", HD_COLUMN_NUMBER},   {"pid", HD_COLUMN_NUMBER},
        {"thread", HD_COLUMN_NUMBER}, {"running", HD_COLUMN_NUMBER},
        {"queued", HD_COLUMN_NUMBER}, {"processors", HD_COLUMN_PICTURE},
        {"allowed", HD_COLUMN_TEXT},  {"made by", HD_COLUMN_TEXT}};
    guint most = view->hosts > 1 ? MOST_ROWS / 2 : MOST_ROWS;
    g_autoptr(GArray) rows = rows_of(view->report, map->host, false);
    if (rows->len > most && rows->len > g_array_index(rows, row, 0).process->threads) {
        g_array_unref(rows);
        rows = rows_of(view->report, map->host, true);
    }
    bool shows_pid = has_several_in_a_rank(rows);
    if (rows->len > most)
        g_array_sort(rows, longest_wait_first);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < MIN(rows->len, most); i++)
        add_row(table, map, &g_array_index(rows, row, i), shows_pid);
    if (hd_host_knows_load(map->host)) {
        g_autofree char *loads = draw(map, LOAD_MARKS, load_mark, NULL);
        const char *cells[G_N_ELEMENTS(columns)] = {"load", "", "", "", "", loads, "", ""};
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
            hd_text_table_cell(table, "%s", cells[i]);
    }
    hd_text_table_print(table, view->text);
    if (rows->len > most)
        hd_text_line(view->text, HD_STYLE_FAINT, "  and %s that waited no longer",
                     hd_count_of(rows->len - most, "more row").text);
}

static void print_host(const hd_host *host, const hd_host_group *group, void *context)
{
    showing *view = context;
    view->shown += group->hosts;
    g_autofree char *words = hd_host_words(host);
    g_autofree char *others =
        group->hosts > 1
            ? g_strdup_printf(" and %s like it", hd_count_of(group->hosts - 1, "host").text)
            : g_strdup("");
    hd_text_line(view->text, HD_STYLE_STRONG, "%s%s: %s", host->name, others, words);
    layout map = layout_of(host);
    print_rows(view, &map);
    if (map.in_a_cell > 1)
        hd_text_line(view->text, HD_STYLE_FAINT, "  A cell stands for %u processors.",
                     map.in_a_cell);
    g_array_unref(map.order);
    hd_text_newline(view->text);
}

static bool print_step(const hd_report *report, const hd_text *text, GError **error)
{
    showing view = {.report = report, .text = text};
    if (!hd_each_host_group(report->recording, report->filter.ranks, MOST_DRAWN_HOSTS, print_host,
                            &view, &view.hosts, error))
        return false;
    if (!view.hosts) {
        hd_text_line(text, HD_STYLE_PLAIN,
                     "No placement was recorded. That takes Linux, sampling, and a process that "
                     "lives for over 50 ms.");
        return true;
    }
    if (view.shown < view.hosts)
        hd_text_line(text, HD_STYLE_PLAIN, "And %s: choose them with --ranks.",
                     hd_count_of(view.hosts - view.shown, "more host").text);
    hd_text_line(text, HD_STYLE_FAINT,
                 "# seen running there   - allowed there   | between NUMA nodes   SMT siblings are "
                 "side by side");
    hd_text_line(text, HD_STYLE_FAINT,
                 "Queued is waiting for a processor. Load is by any process, in tenths. All is of "
                 "the whole run.");
    return true;
}

static json_t *mask_json(const hd_processor_mask *mask)
{
    g_autofree char *list = hd_mask_format(mask);
    return json_string(list);
}

static json_t *number_if(bool is_known, uint32_t number)
{
    return is_known ? json_integer(number) : json_null();
}

static json_t *processors_json(const hd_host *host)
{
    json_t *list = json_array();
    HD_EACH_PROCESSOR(number, &host->facts.online) {
        const hd_processor_record *processor = HD_PROCESSOR_OF(host, number);
        bool has_load = hd_host_knows_load(host) && processor->counted_ns;
        json_array_append_new(
            list,
            json_pack("{si so so so}", "processor", (int)number, "core",
                      number_if(host->facts.knows & HD_HOST_KNOWS_CORES, processor->core), "node",
                      number_if(host->facts.knows & HD_HOST_KNOWS_NODES, processor->node), "load",
                      has_load ? json_real(1 - hd_idle_share(host, number)) : json_null()));
    }
    return list;
}

static json_t *threads_json(const hd_report *report, const hd_host *host)
{
    json_t *list = json_array();
    for (guint i = 0; i < host->threads->len; i++) {
        const hd_placed_thread *thread = HD_THREAD_OF(host, i);
        const hd_placed_process *process = HD_PROCESS_OF(host, thread->process);
        if (!hd_filter_has_rank(&report->filter, process->rank))
            continue;
        json_array_append_new(
            list, json_pack("{si si sI so so so so so}", "rank", process->rank, "pid", process->pid,
                            "thread", (json_int_t)thread->number, "made_by",
                            hd_json_text(*thread->library ? thread->library : NULL), "allowed",
                            mask_json(&thread->allowed), "used", mask_json(&thread->used),
                            "cpu_seconds", hd_json_seconds(thread->cpu_ns), "queued_seconds",
                            hd_json_seconds(thread->queued_ns)));
    }
    return list;
}

static json_t *quota_json(const hd_host_record *facts)
{
    if (!facts->quota_us || !facts->period_us)
        return json_null();
    return json_pack("{sf sI sI sI so}", "processors",
                     (double)facts->quota_us / (double)facts->period_us, "cgroup_version",
                     (json_int_t)facts->cgroup_version, "periods",
                     (json_int_t)facts->throttling.periods, "throttled_periods",
                     (json_int_t)facts->throttling.throttled_periods, "throttled_seconds",
                     hd_json_seconds(facts->throttling.throttled_ns));
}

static void add_host(const hd_host *host, const hd_host_group *group, void *context)
{
    const showing *view = context;
    json_array_append_new(view->list,
                          json_pack("{so sI so so so so so}", "host", hd_json_text(host->name),
                                    "stands_for", (json_int_t)group->hosts, "ranks",
                                    hd_json_rank_set(group->ranks), "available",
                                    mask_json(&host->facts.available), "quota",
                                    quota_json(&host->facts), "processors", processors_json(host),
                                    "threads", threads_json(view->report, host)));
}

static bool add_step(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(json_t) list = json_array();
    showing view = {.report = report, .list = list};
    if (!hd_each_host_group(report->recording, report->filter.ranks, MOST_HOSTS_IN_JSON, add_host,
                            &view, &view.hosts, error))
        return false;
    json_object_set_new(root, "placement",
                        json_pack("{sI sO}", "host_count", (json_int_t)view.hosts, "hosts", list));
    return true;
}

static bool print_steps(const hd_report *report, const hd_text *text, GError **error)
{
    return hd_print_each_step(report, text, print_step, error);
}

static bool add_steps(const hd_report *report, json_t *root, GError **error)
{
    return hd_add_each_step(report, root, "placement", add_step, error);
}

const hd_view hd_view_placement = {.name = "placement", .text = print_steps, .json = add_steps};
