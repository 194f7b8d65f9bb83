/* The Firefox Profiler's processed format, with a track for each thread. Its readers upgrade old
 * versions, so the version here stays fixed. */
#include "host/report/export/firefox/thread.h"
#include "host/report/text/names.h"

#define PROCESSED_VERSION 54
#define GECKO_VERSION 24
#define MOST_PROCESSES 1024
/* A sample for each bin of thousands of threads would make more than a browser can load. */
#define TRACKS_IN_FULL 1024
#define TRACKS_FOR_A_JOINED_BIN 256

typedef struct {
    const hd_report *report;
    FILE *stream;
    int processes, threads;
    uint64_t chosen, widest_bin_ns;
} firefox_writer;

static void write_process(const hd_process *process, const GArray *threads, void *context)
{
    firefox_writer *writer = context;
    writer->processes++;
    g_autofree char *name = writer->report->job->steps->len
                                ? g_strdup_printf("step %u rank %d", process->step, process->rank)
                                : g_strdup_printf("rank %d", process->rank);
    uint64_t tracks = writer->chosen * threads->len;
    guint joined_bins = tracks > TRACKS_IN_FULL ? (guint)(tracks / TRACKS_FOR_A_JOINED_BIN) : 1;
    for (guint i = 0; i < threads->len; i++) {
        const hd_thread_profile *thread = &g_array_index(threads, hd_thread_profile, i);
        g_autoptr(json_t) object = hd_firefox_thread(writer->report, process, thread, joined_bins);
        /* Numbers of our own, since process ids repeat across hosts. */
        json_object_update_new(object, json_pack("{so so so si sb}", "name",
                                                 json_sprintf("%s thread %u", name, i),
                                                 "processName", json_string(name), "pid",
                                                 json_sprintf("%d", writer->processes), "tid",
                                                 writer->threads + 1, "isMainThread", i == 0));
        fputs(writer->threads++ ? "," : "", writer->stream);
        json_dumpf(object, writer->stream, JSON_COMPACT | JSON_REAL_PRECISION(12));
        writer->widest_bin_ns = MAX(writer->widest_bin_ns, thread->bin_ns * joined_bins);
    }
}

static json_t *categories(void)
{
    /* The reader takes the grey one for its default, and needs one. */
    static const char *const colours[HD_STATE_COUNT] = {"blue", "purple", "yellow", "orange",
                                                        "grey"};
    json_t *list = json_array();
    for (hd_state state = 0; state < HD_STATE_COUNT; state++)
        json_array_append_new(list, json_pack("{ss ss s[s]}", "name", hd_state_label(state),
                                              "color", colours[state], "subcategories", "Other"));
    return list;
}

static json_t *meta_of(const firefox_writer *writer)
{
    const hd_job *job = writer->report->job;
    g_autofree char *words = hd_shell_words(job->command);
    g_autofree char *command = hd_printable(words);
    return json_pack("{si si ss si sf sf so s[] sb sb sb s{ss ss ss}}",
                     "preprocessedProfileVersion", PROCESSED_VERSION, "version", GECKO_VERSION,
                     "product", command, "processType", 0, "startTime",
                     (double)job->start_epoch_ns / 1e6, "interval",
                     writer->widest_bin_ns ? (double)writer->widest_bin_ns / 1e6 : 1.0,
                     "categories", categories(), "markerSchema", "symbolicated", true,
                     "usesOnlyOneStackType", true, "sourceCodeIsNotOnSearchfox", true,
                     "sampleUnits", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "µs");
}

static bool write_firefox(const hd_report *report, FILE *stream, GError **error)
{
    uint64_t chosen = 0;
    for (guint i = 0; i < report->job->processes->len; i++)
        chosen += hd_filter_has_rank(&report->filter,
                                     g_array_index(report->job->processes, hd_process, i).rank);
    if (chosen > MOST_PROCESSES)
        return hd_fail(error,
                       "the Firefox Profiler draws each process, and %s are more than the %d it "
                       "can be given.\n"
                       "Choose some with --ranks, or use --format html.",
                       hd_count(chosen).text, MOST_PROCESSES);
    if (!report->total)
        return hd_fail(
            error, "nothing was measured here, and the Firefox Profiler opens no empty profile.\n"
                   "Widen the filters, or record with sampling on.");

    firefox_writer writer = {.report = report, .stream = stream, .chosen = chosen};
    fputs("{\"libs\":[],\"threads\":[", stream);
    if (!hd_visit_processes(report->recording, &report->filter, write_process, &writer, error))
        return false;
    g_autoptr(json_t) meta = meta_of(&writer);
    fputs("],\"meta\":", stream);
    json_dumpf(meta, stream, JSON_COMPACT);
    fputs("}\n", stream);
    return true;
}

const hd_format hd_format_firefox = {
    .name = "firefox", .holds_command = true, .write = write_firefox};
