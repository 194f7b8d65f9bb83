/* pprof's gzipped protocol buffer. Messages that follow each other merge into one, so each entry
 * is written as a Profile of its own and nothing is held in memory. */
#include "host/model/id_map.h"
#include "host/report/report.h"
#include "host/report/text/names.h"
#include "pprof/pprof.pb-c.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    const hd_report *report;
    gzFile file;
    GHashTable *texts;
    hd_id_map *mappings, *functions;
    uint32_t mapping_count, function_count;
    bool *site_written;
    hd_metric_id first_metric;
    guint metrics;
} pprof_writer;

static void write_part(pprof_writer *writer, const HdPprof__Profile *part)
{
    g_autofree uint8_t *packed = g_malloc(hd_pprof__profile__get_packed_size(part));
    gzfwrite(packed, 1, hd_pprof__profile__pack(part, packed), writer->file);
}

/* pprof prints texts on a terminal as they are, so they are made harmless here. */
static int64_t text_index(pprof_writer *writer, const char *text)
{
    g_autofree char *printable = hd_printable(text ? text : "");
    gpointer known;
    if (g_hash_table_lookup_extended(writer->texts, printable, NULL, &known))
        return GPOINTER_TO_UINT(known);
    HdPprof__Profile part = HD_PPROF__PROFILE__INIT;
    part.n_texts = 1;
    part.texts = &printable;
    write_part(writer, &part);
    guint index = g_hash_table_size(writer->texts);
    g_hash_table_insert(writer->texts, g_steal_pointer(&printable), GUINT_TO_POINTER(index));
    return index;
}

static uint64_t mapping_id(pprof_writer *writer, const char *module)
{
    HdPprof__Mapping mapping = HD_PPROF__MAPPING__INIT;
    mapping.file = text_index(writer, module);
    mapping.id =
        hd_id_map_add(writer->mappings, (uint64_t)mapping.file, 0, writer->mapping_count + 1);
    if (mapping.id > writer->mapping_count) {
        writer->mapping_count++;
        mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_frames =
            true;
        HdPprof__Profile part = HD_PPROF__PROFILE__INIT;
        part.n_mappings = 1;
        part.mappings = (HdPprof__Mapping *[]){&mapping};
        write_part(writer, &part);
    }
    return mapping.id;
}

static uint64_t function_id(pprof_writer *writer, hd_id id)
{
    const hd_paths *paths = writer->report->job->paths;
    const hd_site *site = hd_paths_site(paths, id);
    HdPprof__Function function = HD_PPROF__FUNCTION__INIT;
    function.id =
        hd_id_map_add(writer->functions, site->function, site->file, writer->function_count + 1);
    if (function.id > writer->function_count) {
        writer->function_count++;
        function.name = text_index(writer, hd_site_name(paths, id));
        function.file = text_index(writer, hd_paths_file(paths, site->file));
        HdPprof__Profile part = HD_PPROF__PROFILE__INIT;
        part.n_functions = 1;
        part.functions = (HdPprof__Function *[]){&function};
        write_part(writer, &part);
    }
    return function.id;
}

static uint64_t location_id(pprof_writer *writer, hd_id site)
{
    const hd_paths *paths = writer->report->job->paths;
    HdPprof__Location location = HD_PPROF__LOCATION__INIT;
    location.id = (uint64_t)site + 1;
    if (writer->site_written[site])
        return location.id;
    writer->site_written[site] = true;
    HdPprof__Line line = HD_PPROF__LINE__INIT;
    line.function = function_id(writer, site);
    line.number = hd_paths_site(paths, site)->line;
    location.mapping = mapping_id(writer, hd_site_function(paths, site)->module);
    location.n_lines = 1;
    location.lines = (HdPprof__Line *[]){&line};
    HdPprof__Profile part = HD_PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = (HdPprof__Location *[]){&location};
    write_part(writer, &part);
    return location.id;
}

static void write_sample(pprof_writer *writer, const hd_cost *cost)
{
    int64_t values[HD_EXPORTED_METRICS_MAX] = {0};
    for (guint i = 0; i < writer->metrics; i++)
        values[i] = (int64_t)hd_cost_values(cost)[writer->first_metric + i];
    if (!values[0] && !values[1] && !values[2])
        return;
    const hd_paths *paths = writer->report->job->paths;
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    hd_id path = hd_cost_path(cost, &writer->report->filter);
    do {
        uint64_t location = location_id(writer, hd_paths_path(paths, path)->site);
        g_array_append_val(locations, location);
    } while ((path = hd_paths_path(paths, path)->parent));

    HdPprof__Label state = HD_PPROF__LABEL__INIT;
    state.key = text_index(writer, "state");
    state.text = text_index(writer, hd_state_key(cost->state));
    HdPprof__Sample sample = HD_PPROF__SAMPLE__INIT;
    sample.n_locations = locations->len;
    sample.locations = &g_array_index(locations, uint64_t, 0);
    sample.n_values = writer->metrics;
    sample.values = values;
    sample.n_labels = writer->report->metric->kind == HD_METRIC_SAMPLED;
    sample.labels = (HdPprof__Label *[]){&state};
    HdPprof__Profile part = HD_PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = (HdPprof__Sample *[]){&sample};
    write_part(writer, &part);
}

static void write_head(pprof_writer *writer)
{
    const hd_job *job = writer->report->job;
    text_index(writer, "");
    HdPprof__Metric metrics[HD_EXPORTED_METRICS_MAX], *listed[HD_EXPORTED_METRICS_MAX];
    hd_unit unit = writer->report->metric->unit;
    for (guint i = 0; i < writer->metrics; i++) {
        hd_pprof__metric__init(listed[i] = &metrics[i]);
        metrics[i].name =
            text_index(writer, hd_metric_at(job->metrics, writer->first_metric + i)->name);
        metrics[i].unit =
            text_index(writer, unit == HD_UNIT_NANOSECONDS ? "nanoseconds" : hd_unit_key(unit));
    }
    g_autofree char *command = hd_shell_words(job->command);
    HdPprof__Profile part = HD_PPROF__PROFILE__INIT;
    part.n_metrics = writer->metrics;
    part.metrics = listed;
    part.default_metric = text_index(writer, writer->report->metric->name);
    part.start_epoch_ns = (int64_t)job->start_epoch_ns;
    part.wall_ns = (int64_t)job->wall_ns;
    part.n_comments = 1;
    part.comments = (int64_t[]){text_index(writer, command)};
    write_part(writer, &part);
    /* pprof takes the first mapping for the program, and the first path starts in it. */
    if (job->paths->paths->len > 1)
        mapping_id(writer,
                   hd_site_function(job->paths, hd_paths_path(job->paths, 1)->site)->module);
}

static bool write_pprof(const hd_report *report, FILE *stream, GError **error)
{
    g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(hd_id_map) mappings = hd_id_map_new();
    g_autoptr(hd_id_map) functions = hd_id_map_new();
    g_autofree bool *site_written = g_new0(bool, report->job->paths->sites->len);
    pprof_writer writer = {report,    gzdopen(dup(fileno(stream)), "wb"), texts, mappings,
                           functions, .site_written = site_written};
    writer.metrics = hd_report_exported_metrics(report, &writer.first_metric);
    write_head(&writer);
    for (guint i = 0; i < report->costs->len; i++)
        write_sample(&writer, hd_cost_at(report->costs, i));
    bool written = gzflush(writer.file, Z_FINISH) == Z_OK;
    written &= gzclose(writer.file) == Z_OK;
    return written || hd_fail(error, "cannot write the export: %s.\nSend it somewhere with room.",
                              g_strerror(errno));
}

const hd_format hd_format_pprof = {
    .name = "pprof", .binary = true, .holds_command = true, .write = write_pprof};
