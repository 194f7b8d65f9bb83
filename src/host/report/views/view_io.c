/* --view io: files, the call paths that use them, and the sizes of requests. */
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/io/stored_io.h"
#include "host/query/start_up.h"
#include "host/report/each_step.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"
#include "host/util/shortening.h"

#include <string.h>

#define FAMILIES_SHOWN 20
#define SITES_SHOWN 20
#define CALLERS_SHOWN 3
#define LONGEST_RANK_LIST 16

/* An index, with what orders it. */
typedef struct {
    guint index;
    uint64_t weight;
} ranked;

static int by_falling_weight(gconstpointer a, gconstpointer b)
{
    uint64_t first = ((const ranked *)a)->weight, second = ((const ranked *)b)->weight;
    return (first < second) - (first > second);
}

/* What no wrapper saw has no time, and must not be lost among the small rows. */
static GArray *add_ranked(GArray *order, hd_io_file_kind kind, uint64_t time_ns)
{
    ranked entry = {order->len, kind == HD_IO_UNSEEN ? UINT64_MAX : time_ns};
    return g_array_append_val(order, entry);
}

static GArray *sites_in_order(const hd_io_profile *profile)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(ranked));
    for (guint i = 0; i < profile->sites->len; i++)
        add_ranked(order, HD_IO_FILE, hd_io_site_at(profile, i)->counts.time_ns);
    g_array_sort(order, by_falling_weight);
    return order;
}

static void add_count(hd_text_table *table, uint64_t count)
{
    hd_text_table_cell(table, "%s", count ? hd_count(count).text : "");
}

static void add_bytes(hd_text_table *table, uint64_t bytes)
{
    hd_text_table_cell(table, "%s", bytes ? hd_bytes(bytes).text : "");
}

static void add_ranks(hd_text_table *table, const hd_job *job, const hd_rank_set *ranks)
{
    g_autofree char *list = hd_rank_set_format(ranks);
    if (job->ranks > 1 && strlen(list) > LONGEST_RANK_LIST)
        hd_text_table_figure(table, hd_count_of(hd_rank_set_size(ranks), "rank"));
    else
        hd_text_table_cell(table, "%s", job->ranks > 1 ? list : "");
}

static guint shown_of(const hd_report *report, guint count, guint usual)
{
    return report->least_share > 0 ? MIN(count, usual) : count;
}

static void print_rest(const hd_text *text, guint count)
{
    if (count)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s; --json lists all",
                     hd_count_of(count, "more row").text);
}

static void add_family(hd_text_table *table, const hd_io_family *family, const hd_io_sums *sums)
{
    const char *system = hd_file_system_name(family->is.file_system);
    hd_text_table_cell(table, "%s",
                       family->is.kind == HD_IO_UNSEEN ? "" : hd_nanoseconds(sums->time_ns).text);
    add_count(table, sums->calls[HD_IO_OPEN]);
    add_count(table, sums->calls[HD_IO_READ]);
    add_bytes(table, sums->bytes_read);
    add_count(table, sums->calls[HD_IO_WRITE]);
    add_bytes(table, sums->bytes_written);
    add_count(table, sums->calls[HD_IO_SYNC]);
    add_count(table, sums->calls[HD_IO_SEEK] + sums->calls[HD_IO_METADATA]);
    hd_text_table_cell(table, "%s", system ? system : "");
    hd_text_table_cell(table, "%s%s",
                       family->is.kind == HD_IO_FAMILY ? hd_count(family->members).text : "",
                       family->has_more_members ? "+" : "");
}

static void print_families(const hd_report *report, const hd_text *text,
                           const hd_io_profile *profile)
{
    static const hd_column columns[] = {
        {"time", HD_COLUMN_NUMBER},  {"opens", HD_COLUMN_NUMBER},  {"reads", HD_COLUMN_NUMBER},
        {"read", HD_COLUMN_NUMBER},  {"writes", HD_COLUMN_NUMBER}, {"written", HD_COLUMN_NUMBER},
        {"syncs", HD_COLUMN_NUMBER}, {"other", HD_COLUMN_NUMBER},  {"on", HD_COLUMN_NOTE},
        {"files", HD_COLUMN_NUMBER}, {"ranks", HD_COLUMN_NOTE},    {"file", HD_COLUMN_PLACE}};
    g_autofree hd_io_sums *sums = hd_io_sums_by_family(profile);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(ranked));
    for (guint i = 0; i < profile->families->len; i++)
        add_ranked(order, hd_io_family_at(profile, i)->is.kind, sums[i].time_ns);
    g_array_sort(order, by_falling_weight);

    g_autoptr(GPtrArray) ranks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < profile->families->len; i++)
        g_ptr_array_add(ranks, hd_rank_set_new());
    for (guint i = 0; i < profile->sites->len; i++)
        hd_rank_set_add_all(ranks->pdata[hd_io_site_at(profile, i)->family],
                            hd_io_site_at(profile, i)->ranks);

    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = shown_of(report, order->len, FAMILIES_SHOWN);
    bool has_unseen = false;
    for (guint i = 0; i < shown; i++) {
        guint index = g_array_index(order, ranked, i).index;
        const hd_io_family *family = hd_io_family_at(profile, index);
        add_family(table, family, &sums[index]);
        add_ranks(table, report->job, ranks->pdata[index]);
        hd_text_table_cell(table, "%s", family->is.name);
        has_unseen |= family->is.kind == HD_IO_UNSEEN;
    }
    hd_text_line(text, HD_STYLE_STRONG, "By file, in system calls over the whole run");
    hd_text_table_print(table, text);
    print_rest(text, order->len - shown);
    if (has_unseen)
        hd_text_line(
            text, HD_STYLE_FAINT,
            "  [not seen] is what the kernel counted beyond these, as of bare system calls.");
}

static bool is_users(const hd_paths *paths, hd_id path)
{
    return hd_is_users_file(hd_paths_file(paths, hd_path_site(paths, path)->file));
}

/* The user's last few functions, and the call that the last of them made. `*line` receives that
 * function's path. Without any source it is the end of the path. */
static char *path_words(const hd_paths *paths, const bool *start_up, hd_id path, hd_id *line)
{
    hd_id call = 0;
    for (*line = path; *line && !is_users(paths, *line);
         *line = hd_paths_path(paths, *line)->parent)
        call = *line;
    if (!*line) {
        call = path;
        *line = hd_paths_path(paths, path)->parent;
    }
    if (call && hd_path_function(paths, call)->kind == HD_FRAME_UNNAMED)
        call = path;
    GString *words = g_string_new(call ? hd_path_function(paths, call)->name : NULL);
    hd_id outer = *line;
    for (int i = 0; i < CALLERS_SHOWN && outer && !start_up[outer]; i++) {
        g_string_prepend(words, words->len ? HD_PATH_SEPARATOR : "");
        g_string_prepend(words, hd_path_function(paths, outer)->name);
        outer = hd_paths_path(paths, outer)->parent;
    }
    return g_string_free(words, FALSE);
}

static void print_sites(const hd_report *report, const hd_text *text, const hd_io_profile *profile)
{
    static const hd_column columns[] = {
        {"time", HD_COLUMN_NUMBER},    {"operation", HD_COLUMN_NOTE}, {"calls", HD_COLUMN_NUMBER},
        {"bytes", HD_COLUMN_NUMBER},   {"each", HD_COLUMN_NUMBER},    {"file", HD_COLUMN_TEXT},
        {"call path", HD_COLUMN_NAME}, {"place", HD_COLUMN_PLACE}};
    const hd_paths *paths = report->job->paths;
    g_autofree bool *start_up = hd_start_up_paths(paths);
    g_autoptr(GArray) order = sites_in_order(profile);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = shown_of(report, order->len, SITES_SHOWN);
    bool has_sampled = false;
    for (guint i = 0; i < shown; i++) {
        const hd_io_site *site = hd_io_site_at(profile, g_array_index(order, ranked, i).index);
        const hd_io_identity *file = &hd_io_family_at(profile, site->family)->is;
        const hd_io_counts *counts = &site->counts;
        bool is_sampled = site->operation >= HD_IO_PRINT;
        has_sampled |= is_sampled;
        hd_text_table_cell(table, "%s%s", is_sampled ? "~" : "",
                           hd_nanoseconds(counts->time_ns).text);
        hd_text_table_cell(table, "%s", hd_io_operation_name(site->operation));
        add_count(table, counts->calls);
        add_bytes(table, counts->bytes);
        add_bytes(table, counts->calls ? counts->bytes / counts->calls : 0);
        hd_text_table_cell(table, "%s",
                           file->kind == HD_IO_FOLDER ? file->name : hd_file_name(file->name));
        hd_id line = 0;
        hd_text_table_take(table, site->path ? path_words(paths, start_up, site->path, &line)
                                             : g_strdup(hd_marker_name(HD_MARKER_OTHER)));
        hd_text_table_site(table, paths, hd_paths_path(paths, line)->site);
    }
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_STRONG, "By call path");
    hd_text_table_print(table, text);
    print_rest(text, order->len - shown);
    if (has_sampled)
        hd_text_line(text, HD_STYLE_FAINT, "  ~ marks the sampled time in making or parsing text.");
}

/* Powers of two read best in binary units. */
static hd_figure bin_start(unsigned bin)
{
    static const char *const units[] = {"B", "KiB", "MiB"};
    unsigned power = 3 * (bin + 1);
    hd_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%u %s", 1U << power % 10, units[power / 10]);
    return figure;
}

static void print_sizes(const hd_text *text, const hd_io_profile *profile)
{
    static const hd_column columns[] = {
        {"size", HD_COLUMN_NUMBER}, {"reads", HD_COLUMN_NUMBER}, {"writes", HD_COLUMN_NUMBER}};
    hd_io_counts sums[HD_IO_OPERATIONS] = {{0}};
    for (guint i = 0; i < profile->sites->len; i++) {
        const hd_io_site *site = hd_io_site_at(profile, i);
        if (hd_io_family_at(profile, site->family)->is.kind != HD_IO_CHANNEL)
            hd_io_counts_add(&sums[site->operation], &site->counts);
    }
    if (!sums[HD_IO_READ].calls && !sums[HD_IO_WRITE].calls)
        return;
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (unsigned bin = 0; bin < HD_IO_SIZE_BINS; bin++) {
        if (!sums[HD_IO_READ].sizes[bin] && !sums[HD_IO_WRITE].sizes[bin])
            continue;
        if (bin == HD_IO_SIZE_BINS - 1)
            hd_text_table_cell(table, "%s or more", bin_start(bin).text);
        else
            hd_text_table_cell(table, "under %s", bin_start(bin + 1).text);
        add_count(table, sums[HD_IO_READ].sizes[bin]);
        add_count(table, sums[HD_IO_WRITE].sizes[bin]);
    }
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_STRONG, "Request sizes");
    hd_text_table_print(table, text);
}

static bool print_step(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(hd_io_profile) profile =
        hd_io_read_profile(report->recording, report->filter.ranks, HD_IO_WITHOUT_FILES, error);
    if (!profile)
        return false;
    if (!profile->sites->len) {
        hd_text_line(text, HD_STYLE_PLAIN, "%s",
                     profile->is_measured ? "No file was used."
                                          : "This recording has no measurement of I/O.");
        return true;
    }
    print_families(report, text, profile);
    print_sites(report, text, profile);
    print_sizes(text, profile);
    return true;
}

static bool print_text(const hd_report *report, const hd_text *text, GError **error)
{
    return hd_print_each_step(report, text, print_step, error);
}

static json_t *file_json(const hd_io_profile *profile, const hd_io_file *file)
{
    const hd_io_family *family = hd_io_family_at(profile, file->family);
    const hd_io_sums *sums = &file->sums;
    const uint64_t *calls = sums->calls;
    return json_pack("{so so sI sI sI sI sI sI so sI sI sI ss so so}", "path",
                     hd_json_text(file->is.kind == HD_IO_FAMILY ? family->is.name : file->is.name),
                     "ranks", hd_json_rank_set(file->ranks), "opens", (json_int_t)calls[HD_IO_OPEN],
                     "reads", (json_int_t)calls[HD_IO_READ], "writes",
                     (json_int_t)calls[HD_IO_WRITE], "syncs", (json_int_t)calls[HD_IO_SYNC],
                     "bytes_read", (json_int_t)sums->bytes_read, "bytes_written",
                     (json_int_t)sums->bytes_written, "seconds", hd_json_seconds(sums->time_ns),
                     "seeks", (json_int_t)calls[HD_IO_SEEK], "metadata",
                     (json_int_t)calls[HD_IO_METADATA], "failed", (json_int_t)sums->failed, "kind",
                     hd_io_kind_name(file->is.kind), "family", hd_json_text(family->is.name),
                     "file_system", hd_json_text(hd_file_system_name(file->is.file_system)));
}

static json_t *site_json(const hd_io_profile *profile, const hd_paths *paths, const bool *start_up,
                         const hd_io_site *site)
{
    json_t *stack = json_array(), *sizes = json_array();
    for (hd_id path = site->path; path && !start_up[path];
         path = hd_paths_path(paths, path)->parent)
        json_array_append_new(stack, hd_json_site(paths, hd_paths_path(paths, path)->site));
    const hd_io_counts *counts = &site->counts;
    for (unsigned bin = 0; bin < HD_IO_SIZE_BINS; bin++) {
        if (counts->sizes[bin])
            json_array_append_new(sizes,
                                  json_pack("{sI sI}", "at_least", (json_int_t)hd_io_bin_start(bin),
                                            "count", (json_int_t)counts->sizes[bin]));
    }
    return json_pack("{so ss so sI sI sI so so so}", "family",
                     hd_json_text(hd_io_family_at(profile, site->family)->is.name), "operation",
                     hd_io_operation_name(site->operation), "ranks", hd_json_rank_set(site->ranks),
                     "count", (json_int_t)counts->calls, "failed", (json_int_t)counts->failed,
                     "bytes", (json_int_t)counts->bytes, "seconds",
                     hd_json_seconds(counts->time_ns), "sizes", sizes, "stack", stack);
}

static void append(json_t *root, const char *key, json_t *entry, uint32_t step)
{
    if (step)
        json_object_set_new(entry, "step", json_integer(step));
    json_array_append_new(json_object_get(root, key), entry);
}

static bool add_step(hd_recording *step, const hd_filter *filter, void *root, GError **error)
{
    g_autoptr(hd_io_profile) profile =
        hd_io_read_profile(step, filter->ranks, HD_IO_WITH_FILES, error);
    if (!profile || !profile->is_measured)
        return profile;
    if (json_is_null(json_object_get(root, "io"))) {
        json_object_set_new(root, "io", json_array());
        json_object_set_new(root, "io_calls", json_array());
    }
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(ranked));
    for (guint i = 0; i < profile->files->len; i++)
        add_ranked(files, HD_IO_FILE, hd_io_file_at(profile, i)->sums.time_ns);
    g_array_sort(files, by_falling_weight);
    for (guint i = 0; i < files->len; i++)
        append(root, "io",
               file_json(profile, hd_io_file_at(profile, g_array_index(files, ranked, i).index)),
               step->step);
    const hd_paths *paths = step->job->paths;
    g_autofree bool *start_up = hd_start_up_paths(paths);
    g_autoptr(GArray) sites = sites_in_order(profile);
    for (guint i = 0; i < sites->len; i++)
        append(root, "io_calls",
               site_json(profile, paths, start_up,
                         hd_io_site_at(profile, g_array_index(sites, ranked, i).index)),
               step->step);
    return true;
}

static bool add_json(const hd_report *report, json_t *root, GError **error)
{
    json_object_set_new(root, "io", json_null());
    json_object_set_new(root, "io_calls", json_null());
    return hd_each_step(report, add_step, root, error);
}

const hd_view hd_view_io = {.name = "io", .text = print_text, .json = add_json};
