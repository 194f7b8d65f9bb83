#include "host/report/export/firefox/thread.h"

#include "host/model/id_map.h"

#define UNTIMED_NAME "[moment unknown]"

/* Each of the format's tables is an object of columns, with a length. Rows count from 1 here, and
 * from 0 in the file. */
typedef struct {
    const hd_paths *paths;
    json_t *texts, *functions, *frames, *stacks, *samples;
    hd_id_map *function_rows, *frame_rows, *stack_rows;
    uint32_t untimed_root; /* a row of `stacks`, or 0 until needed */
    double cpu_ns;         /* used since the last sample */
} tables;

static json_t *table_new(const char *columns)
{
    json_t *table = json_pack("{si}", "length", 0);
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    for (char **name = names; *name; name++)
        json_object_set_new(table, *name, json_array());
    return table;
}

/* Takes over `row`, whose missing columns are null. Returns the new length. */
static uint32_t append_row(json_t *table, json_t *row)
{
    const char *name;
    json_t *column, *length = json_object_get(table, "length");
    json_object_foreach(table, name, column)
    {
        json_t *cell = json_object_get(row, name);
        if (column != length)
            json_array_append(column, cell ? cell : json_null());
    }
    json_decref(row);
    json_integer_set(length, json_integer_value(length) + 1);
    return (uint32_t)json_integer_value(length);
}

/* The format has a reader for terminals, so texts are made harmless. */
static json_t *text_index(tables *all, const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *printable = hd_printable(text);
    json_array_append_new(all->texts, json_string(printable));
    return json_integer((json_int_t)json_array_size(all->texts) - 1);
}

static uint32_t append_function(tables *all, const char *name, const char *file)
{
    return append_row(all->functions, json_pack("{so so sb sb si}", "name", text_index(all, name),
                                                "fileName", text_index(all, file), "isJS", false,
                                                "relevantForJS", false, "resource", -1));
}

static uint32_t append_frame(tables *all, uint32_t function, uint32_t line, hd_state state)
{
    return append_row(all->frames,
                      json_pack("{si si si si si so}", "func", (int)function - 1, "category", state,
                                "subcategory", 0, "address", -1, "inlineDepth", 0, "line",
                                line ? json_integer(line) : json_null()));
}

static uint32_t append_stack(tables *all, uint32_t prefix, uint32_t frame, hd_state state)
{
    return append_row(all->stacks, json_pack("{si so si si}", "frame", (int)frame - 1, "prefix",
                                             prefix ? json_integer(prefix - 1) : json_null(),
                                             "category", state, "subcategory", 0));
}

static uint32_t function_row(tables *all, hd_id id)
{
    const hd_site *site = hd_paths_site(all->paths, id);
    uint32_t row = hd_id_map_find(all->function_rows, site->function, 0);
    return row ? row
               : hd_id_map_add(all->function_rows, site->function, 0,
                               append_function(all, hd_site_name(all->paths, id),
                                               hd_paths_file(all->paths, site->file)));
}

static uint32_t frame_row(tables *all, hd_id site, hd_state state)
{
    uint32_t row = hd_id_map_find(all->frame_rows, site, state);
    return row ? row
               : hd_id_map_add(all->frame_rows, site, state,
                               append_frame(all, function_row(all, site),
                                            hd_paths_site(all->paths, site)->line, state));
}

static uint32_t untimed_root(tables *all)
{
    if (!all->untimed_root) {
        uint32_t frame =
            append_frame(all, append_function(all, UNTIMED_NAME, NULL), 0, HD_STATE_WORK);
        all->untimed_root = append_stack(all, 0, frame, HD_STATE_WORK);
    }
    return all->untimed_root;
}

/* `root` is the row that the path stands on, or 0. */
static uint32_t stack_row(tables *all, uint32_t root, hd_id path, hd_state state)
{
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(hd_id));
    uint64_t kind = (uint64_t)root << 32 | state;
    uint32_t row;
    while (!(row = hd_id_map_find(all->stack_rows, path, kind))) {
        g_array_append_val(missing, path);
        if (!(path = hd_paths_path(all->paths, path)->parent))
            break;
    }
    for (guint i = missing->len; i-- > 0;) {
        path = g_array_index(missing, hd_id, i);
        row = append_stack(all, row ? row : root,
                           frame_row(all, hd_paths_path(all->paths, path)->site, state), state);
        hd_id_map_add(all->stack_rows, path, kind, row);
    }
    return row;
}

static void add_sample(tables *all, const hd_report *report, const hd_cost *cost, bool is_timed,
                       double time_ns, double part)
{
    const hd_filter *filter = &report->filter;
    if (!hd_cost_value(cost, filter))
        return;
    double scale = report->metric->unit == HD_UNIT_NANOSECONDS ? 1e6 : 1;
    uint32_t stack =
        stack_row(all, is_timed ? 0 : untimed_root(all), hd_cost_path(cost, filter), cost->state);
    append_row(all->samples,
               json_pack("{si sf sf sI}", "stack", (int)stack - 1, "time", time_ns / 1e6, "weight",
                         (double)hd_cost_value(cost, filter) * part / scale, "threadCPUDelta",
                         (json_int_t)(all->cpu_ns / 1e3)));
    all->cpu_ns = 0;
}

/* How many bins from `first` on drew the same cost, without a gap. */
static guint run_length(const hd_thread_profile *thread, const GArray *bins, guint first,
                        guint most)
{
    const guint *numbers = &g_array_index(bins, guint, first);
    const hd_bin_record *drawn = &g_array_index(thread->bins, hd_bin_record, numbers[0]);
    guint length = 1;
    while (length < MIN(most, bins->len - first) && numbers[length] == numbers[0] + length &&
           drawn[length].total == drawn->total)
        length++;
    return length;
}

/* Each cost is shared among its bins, so the totals are exact. A cost that no bin drew has no known
 * moment. The format needs one, so it gets the job's end, which no period of the run holds. */
static void add_samples(tables *all, const hd_report *report, const hd_thread_profile *thread,
                        guint joined_bins)
{
    const hd_filter *filter = &report->filter;
    uint64_t to_ns = filter->to_ns ? filter->to_ns : UINT64_MAX;
    g_autofree double *binned_ns = g_new0(double, thread->costs->len + 1);
    g_autoptr(GArray) bins = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint bin = 0; bin < thread->bins->len; bin++) {
        double time_ns = hd_bin_time_ns(thread, bin, filter->from_ns, to_ns);
        if (time_ns > 0) {
            binned_ns[g_array_index(thread->bins, hd_bin_record, bin).total] += time_ns;
            g_array_append_val(bins, bin);
        }
    }
    double end_ns = (double)report->job->wall_ns;
    for (guint i = 0; i < bins->len;) {
        guint length = run_length(thread, bins, i, joined_bins),
              bin = g_array_index(bins, guint, i);
        double start_ns = (double)thread->origin_ns + (double)thread->bin_ns * bin;
        const hd_bin_record *drawn = &g_array_index(thread->bins, hd_bin_record, bin);
        double time_ns = 0, cpu_ns = 0;
        for (guint j = 0; j < length; j++, i++) {
            double bin_ns = hd_bin_time_ns(thread, bin + j, filter->from_ns, to_ns);
            time_ns += bin_ns;
            cpu_ns += bin_ns * drawn[j].on_cpu / HD_BIN_FULL;
        }
        add_sample(all, report, hd_cost_at(thread->costs, drawn->total), true, start_ns,
                   time_ns / binned_ns[drawn->total]);
        all->cpu_ns += cpu_ns;
        end_ns = MAX(end_ns, start_ns + (double)thread->bin_ns * length);
    }
    for (guint i = 0; i < thread->costs->len; i++) {
        if (binned_ns[i] == 0)
            add_sample(all, report, hd_cost_at(thread->costs, i), false, end_ns, 1);
    }
}

json_t *hd_firefox_thread(const hd_report *report, const hd_process *process,
                          const hd_thread_profile *thread, guint joined_bins)
{
    g_autoptr(hd_id_map) function_rows = hd_id_map_new();
    g_autoptr(hd_id_map) frame_rows = hd_id_map_new();
    g_autoptr(hd_id_map) stack_rows = hd_id_map_new();
    tables all = {
        report->job->paths,
        json_array(),
        table_new("name isJS relevantForJS resource fileName lineNumber columnNumber"),
        table_new(
            "address inlineDepth category subcategory func nativeSymbol innerWindowID line column"),
        table_new("frame prefix category subcategory"),
        table_new("stack time weight threadCPUDelta"),
        function_rows,
        frame_rows,
        stack_rows,
        0,
        0};
    add_samples(&all, report, thread, joined_bins);
    static const char *const weights[] = {[HD_UNIT_NANOSECONDS] = "tracing-ms",
                                          [HD_UNIT_BYTES] = "bytes",
                                          [HD_UNIT_COUNT] = "samples"};
    json_object_set_new(all.samples, "weightType", json_string(weights[report->metric->unit]));
    json_t *object =
        json_pack("{so so so so so so so so}", "stringArray", all.texts, "funcTable", all.functions,
                  "frameTable", all.frames, "stackTable", all.stacks, "samples", all.samples,
                  "markers", table_new("category data name phase startTime endTime"),
                  "resourceTable", table_new("lib name host type"), "nativeSymbols",
                  table_new("libIndex address name functionSize"));
    json_object_update_new(
        object, json_pack("{ss sf sn sf sn s[]}", "processType", "default", "processStartupTime",
                          (double)process->start_ns / 1e6, "processShutdownTime", "registerTime",
                          (double)thread->origin_ns / 1e6, "unregisterTime", "pausedRanges"));
    return object;
}
