/* make_recording PATH writes a recording whose content is the JSON on stdin, as known.py builds it.
 * Texts are percent-encoded, so that they can hold any bytes. */
#include "host/account/accounting.h"
#include "host/blame/efficiency.h"
#include "host/report/json.h"
#include "host/store/thread_codec.h"
#include "host/store/writer.h"

static GStringChunk *texts;

static char *text_of(const json_t *value)
{
    g_autofree char *text = g_uri_unescape_string(json_string_value(value), NULL);
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

static char *text_at(const json_t *list, size_t index)
{
    return text_of(json_array_get(list, index));
}

static int64_t number_at(const json_t *list, size_t index)
{
    return json_integer_value(json_array_get(list, index));
}

static int64_t number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const json_t *element(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

static void add_paths(hd_paths *paths, const json_t *content)
{
    const json_t *path;
    for (size_t i = 0; (path = element(content, "paths", i)); i++) {
        hd_function function = {.name = text_at(path, 1),
                                .module = text_at(path, 2),
                                .kind = (hd_frame_kind)number_at(path, 3)};
        hd_site site = {hd_paths_add_function(paths, function),
                        hd_paths_add_file(paths, text_at(path, 4)), (uint32_t)number_at(path, 5),
                        number_at(path, 6)};
        hd_paths_add_path(paths, (hd_id)number_at(path, 0), hd_paths_add_site(paths, site));
    }
}

static void add_thread(GArray *threads, const json_t *content)
{
    hd_thread_profile *thread = hd_thread_profiles_add(threads, HD_BASIC_METRICS);
    thread->origin_ns = number(content, "origin_ns");
    thread->bin_ns = number(content, "bin_ns");
    const json_t *entry;
    for (size_t i = 0; (entry = element(content, "costs", i)); i++) {
        hd_cost cost = {.path = number_at(entry, 0),
                        .physical = number_at(entry, 1),
                        .state = number_at(entry, 2)};
        for (int metric = 0; metric < HD_BASIC_METRICS; metric++)
            cost.values[metric] = number_at(entry, 3 + metric);
        hd_costs_append(thread->costs, &cost);
    }
    for (size_t i = 0; (entry = element(content, "bins", i)); i++) {
        hd_bin_record bin = {number_at(entry, 0), number_at(entry, 1), number_at(entry, 2)};
        g_array_append_val(thread->bins, bin);
    }
}

static void add_cost(hd_job *job, hd_process *process, hd_cost cost, uint64_t copies)
{
    process->state_ns[cost.state] += cost.time_ns;
    process->cpu_ns += cost.cpu_ns;
    process->samples.total += cost.samples;
    process->samples.complete += cost.samples;
    for (int metric = 0; metric < HD_BASIC_METRICS; metric++)
        cost.values[metric] *= copies;
    if (process->rank != HD_NO_RANK)
        hd_costs_append(job->costs, &cost);
}

static void add_rules_facts(const hd_job *job, hd_process *process, const GArray *threads)
{
    g_auto(hd_accountant) accountant = hd_accountant_for(job);
    process->ending = HD_ENDING_EXIT;
    process->load = hd_load_of(accountant.roles, threads, NULL);
    for (guint t = 0; t < threads->len; t++) {
        hd_time_account account =
            hd_account_of_costs(&accountant, g_array_index(threads, hd_thread_profile, t).costs);
        hd_time_account_add(&process->account, &account);
    }
}

/* The process stands for `copies` equal ranks in a row. */
static void add_process(hd_writer *writer, hd_job *job, const json_t *content, bool is_judged)
{
    g_autoptr(GArray) threads = hd_thread_profiles_new();
    const json_t *thread;
    for (size_t i = 0; (thread = element(content, "threads", i)); i++)
        add_thread(threads, thread);
    hd_process process = {.rank = (int32_t)number(content, "rank"),
                          .host = text_of(json_object_get(content, "host")),
                          .program = "app",
                          .end_ns = job->wall_ns,
                          .threads = threads->len};
    uint64_t copies = number(content, "copies");
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++)
            add_cost(job, &process, *hd_cost_at(costs, i), copies);
    }
    if (is_judged)
        add_rules_facts(job, &process, threads);
    process.step = process.rank != HD_NO_RANK;
    g_autoptr(GByteArray) packed = hd_threads_pack(threads);
    for (; copies--; process.rank++) {
        HD_WRITE_ROW(writer, "profiles", HD_INT(job->processes->len),
                     HD_BLOB(packed->data, packed->len));
        g_array_append_val(job->processes, process);
    }
}

static hd_finding *finding_of(const json_t *content)
{
    g_autoptr(hd_rank_set) ranks = hd_rank_set_parse("ranks", text_at(content, 1), NULL);
    hd_finding *finding = hd_finding_new(hd_finding_kind_named(text_at(content, 0)), ranks,
                                         text_at(content, 2), NULL);
    const char *awaited =
        json_string_value(json_object_get(json_array_get(content, 3), "waits_for"));
    finding->waits_for = awaited ? hd_rank_set_parse("waits_for", awaited, NULL) : NULL;
    finding->saving_seconds = (double)number(json_array_get(content, 3), "saving_ns") / 1e9;
    finding->cure =
        g_strdup(json_string_value(json_object_get(json_array_get(content, 3), "cure")));
    const json_t *entry;
    for (size_t i = 0; (entry = element(json_array_get(content, 3), "settings", i)); i++)
        hd_finding_add_setting(finding, text_at(entry, 0), text_at(entry, 1));
    for (size_t i = 0; (entry = element(json_array_get(content, 3), "stack", i)); i++)
        hd_named_stack_append(finding->stack, text_at(entry, 0), text_at(entry, 1),
                              number_at(entry, 2));
    for (size_t i = 0; (entry = element(json_array_get(content, 3), "related", i)); i++)
        g_ptr_array_add(finding->related, finding_of(entry));
    return finding;
}

static void add_content(hd_writer *writer, const json_t *content)
{
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    job->wall_ns = number(content, "wall_ns");
    job->ranks = (int32_t)number(content, "ranks");
    job->exit_status = (int)number(content, "exit");
    add_paths(job->paths, content);
    const json_t *entry;
    for (size_t i = 0; (entry = element(content, "processes", i)); i++)
        add_process(writer, job, entry, number(content, "judged"));
    for (size_t i = 0; (entry = element(content, "findings", i)); i++)
        g_ptr_array_add(job->findings, finding_of(entry));
    for (size_t i = 0; (entry = element(content, "notices", i)); i++)
        hd_job_notice(job, "%s", text_of(entry));
    for (size_t i = 0; (entry = element(content, "source", i)); i++)
        HD_WRITE_ROW(writer, "source", HD_INT(hd_paths_add_file(job->paths, text_at(entry, 0))),
                     HD_INT(number_at(entry, 1)), HD_TEXT(text_at(entry, 2)));
    for (size_t i = 0; (entry = element(content, "command", i)); i++)
        g_ptr_array_add(command, text_of(entry));
    g_ptr_array_add(command, NULL);
    hd_run run = {
        .id = 1, .finished = true, .with_source = true, .command = (char **)command->pdata};
    hd_writer_add_job(writer, &run, job);
}

int main(int argc, char **argv)
{
    g_autoptr(json_t) content = json_loadf(stdin, 0, NULL);
    if (argc != 2 || !content)
        return 2;
    texts = g_string_chunk_new(1024);
    g_autoptr(hd_writer) writer = hd_writer_new(argv[1]);
    add_content(writer, content);
    g_autoptr(GError) error = NULL;
    if (!hd_writer_finish(writer, true, &error))
        hd_say("%s", error->message);
    g_string_chunk_free(texts);
    return error != NULL;
}
