/* Gathers by host where each process's threads ran, and stores that with the host's survey. */
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/blame/path_roles.h"
#include "host/merge/part.h"
#include "host/placement/stored_hosts.h"
#include "host/placement/thread_pools.h"

#include <string.h>

/* Both arrays hold packed numbers. */
typedef struct {
    char *name;
    uint64_t watched_ns; /* of the longest survey so far, which is the one that is kept */
    GByteArray *survey, *processes;
} gathered_host;

typedef struct {
    hd_path_roles *roles;
    GPtrArray *hosts; /* gathered_host, by their first ranks */
    GHashTable *by_name;
} gathering;

static void free_host(void *own)
{
    gathered_host *host = own;
    g_byte_array_unref(host->survey);
    g_byte_array_unref(host->processes);
    g_free(host->name);
    g_free(host);
}

static void *begin(hd_merge *merge)
{
    gathering *state = g_new(gathering, 1);
    *state =
        (gathering){hd_path_roles_new(merge->job->paths), g_ptr_array_new_with_free_func(free_host),
                    g_hash_table_new(g_str_hash, g_str_equal)};
    return state;
}

static const void *only_record(hd_segment_image *image, uint32_t kind, size_t size)
{
    hd_records table = hd_segment_image_table(image, kind, HD_OWNER_PROCESS, size);
    return table.count ? table.records : NULL;
}

/* A thread that starts in the C or C++ library, as those of std::thread do, is the program's. */
static const char *library_at(hd_segment_image *image, hd_frame start_routine)
{
    hd_records modules =
        hd_segment_image_table(image, HD_KIND_MODULE, HD_OWNER_PROCESS, sizeof(hd_module_record));
    uint32_t id = hd_frame_module(start_routine);
    if (id == HD_MODULE_NONE || id >= modules.count)
        return "";
    const char *path =
        hd_segment_image_text(image, ((const hd_module_record *)modules.records)[id].path);
    bool is_programs =
        hd_classify_module(path) & (HD_CLASSES_STANDARD | HD_CLASS_INTERPRETER | HD_CLASS_HEDDLE);
    return is_programs || !strstr(hd_file_name(path), ".so") ? "" : hd_file_name(path);
}

static bool is_in_openmp(hd_path_roles *roles, hd_id path)
{
    const hd_paths *paths = roles->paths;
    for (; hd_path_is(roles, path, HD_ROLE_IN_RUNTIME); path = hd_paths_path(paths, path)->parent) {
        const hd_function *function = hd_path_function(paths, path);
        if (hd_pool_kind_of(hd_file_name(function->module)) == HD_POOL_OPENMP)
            return true;
    }
    return false;
}

/* The kernel's count of waiting misses brief threads, and the samples miss the waits of a thread
 * that has been woken with work to do, so the greater of the two is the nearer. */
static void add_times(hd_path_roles *roles, const hd_costs *costs, bool is_alone,
                      hd_placed_thread *thread)
{
    uint64_t preempted_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        thread->cpu_ns += cost->cpu_ns;
        if (cost->state != HD_STATE_IDLE && cost->state != HD_STATE_BLOCKED &&
            cost->state != HD_STATE_MPI)
            preempted_ns += cost->time_ns - MIN(cost->cpu_ns, cost->time_ns);
        if (cost->state != HD_STATE_WORK && cost->state != HD_STATE_BLOCKED) {
            thread->spin_ns += hd_path_is(roles, cost->path, HD_ROLE_MPI_EDGE) ? 0 : cost->cpu_ns;
            continue;
        }
        thread->work_ns += cost->cpu_ns;
        if (is_alone && is_in_openmp(roles, cost->physical))
            thread->openmp_ns += cost->cpu_ns;
    }
    thread->queued_ns = MAX(thread->queued_ns, preempted_ns);
}

static void read_threads(hd_path_roles *roles, const hd_merged_process *merged, hd_host *host)
{
    hd_records records =
        hd_segment_image_table(merged->image, HD_KIND_THREAD_PLACEMENT, HD_OWNER_PROCESS,
                               sizeof(hd_thread_placement_record));
    for (uint32_t number = 0; number < MIN(records.count, merged->threads->len); number++) {
        const hd_thread_placement_record *record =
            (const hd_thread_placement_record *)records.records + number;
        if (!hd_mask_count(&record->allowed))
            continue;
        hd_placed_thread thread = {.number = number,
                                   .allowed = record->allowed,
                                   .used = record->used,
                                   .queued_ns = record->queued_ns};
        g_strlcpy(thread.library, library_at(merged->image, record->start_routine),
                  sizeof thread.library);
        add_times(roles, g_array_index(merged->threads, hd_thread_profile, number).costs,
                  merged->process->load.workers == 1, &thread);
        g_array_append_val(host->threads, thread);
    }
}

/* The merge has yet to sum it. */
static uint64_t cpu_ns_of(const hd_merged_process *merged)
{
    uint64_t sum_ns = merged->process->monitor_ns;
    for (guint t = 0; t < merged->threads->len; t++) {
        const hd_costs *costs = g_array_index(merged->threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++)
            sum_ns += hd_cost_at(costs, i)->cpu_ns;
    }
    return sum_ns;
}

static void read_process(hd_path_roles *roles, const hd_merged_process *merged, hd_host *host)
{
    const hd_process *whole = merged->process;
    const hd_launched_record *launched =
        only_record(merged->image, HD_KIND_LAUNCHED, sizeof *launched);
    const hd_process_placement_record *record =
        only_record(merged->image, HD_KIND_PROCESS_PLACEMENT, sizeof *record);
    hd_placed_process process = {.rank = whole->rank,
                                 .pid = whole->pid,
                                 .launcher = launched ? launched->launcher : HD_LAUNCHER_NONE,
                                 .start_ns = whole->start_ns,
                                 .end_ns = whole->end_ns,
                                 .runtime_ns = whole->load.runtime_ns,
                                 .busiest_own_ns = whole->load.busiest_own_ns,
                                 .cpu_ns = cpu_ns_of(merged)};
    if (record) {
        read_threads(roles, merged, host);
        process.threads = host->threads->len;
        process.settings = record->settings;
        process.allowed_at_start = record->allowed_at_start;
        process.cpu_ns = MAX(process.cpu_ns, record->cpu_ns);
    }
    for (int i = 0; record && i < HD_NEIGHBOURS_MAX && record->neighbours[i].pid; i++)
        g_array_append_val(host->neighbours, record->neighbours[i]);
    g_array_append_val(host->processes, process);
}

static bool read_survey(hd_segment_image *image, hd_host *host)
{
    const hd_host_record *facts = only_record(image, HD_KIND_HOST, sizeof *facts);
    hd_records processors = hd_segment_image_table(image, HD_KIND_PROCESSOR, HD_OWNER_PROCESS,
                                                   sizeof(hd_processor_record));
    if (!facts || !processors.count)
        return false;
    host->facts = *facts;
    g_array_append_vals(host->processors, processors.records,
                        MIN(processors.count, HD_PROCESSORS_MAX));
    return true;
}

static void add(void *own, G_GNUC_UNUSED hd_merge *merge, hd_merged_process *merged)
{
    g_autoptr(hd_host) host = hd_host_new(NULL);
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    read_process(((gathering *)own)->roles, merged, host);
    hd_pack_processes(numbers, host);
    hd_buffer_put_block(merged->note, numbers->data, numbers->len);
    if (!read_survey(merged->image, host))
        return;
    hd_pack_survey(g_byte_array_set_size(numbers, 0), host);
    hd_buffer_put_number(merged->note, host->facts.watched_ns);
    hd_buffer_put_block(merged->note, numbers->data, numbers->len);
}

static void append_block(GByteArray *numbers, hd_buffer *note)
{
    hd_buffer block = hd_buffer_take_block(note);
    g_byte_array_append(numbers, block.next, (guint)hd_buffer_size(&block));
}

static void collect(void *own, G_GNUC_UNUSED hd_merge *merge, const hd_merged_process *merged,
                    hd_buffer *note)
{
    gathering *state = own;
    gathered_host *host = g_hash_table_lookup(state->by_name, merged->process->host);
    if (!host) {
        host = g_new(gathered_host, 1);
        *host = (gathered_host){g_strdup(merged->process->host), 0, g_byte_array_new(),
                                g_byte_array_new()};
        g_ptr_array_add(state->hosts, host);
        g_hash_table_insert(state->by_name, host->name, host);
    }
    append_block(host->processes, note);
    if (!hd_buffer_size(note))
        return;
    uint64_t watched_ns = hd_buffer_take_number(note);
    if (host->survey->len && watched_ns <= host->watched_ns)
        return;
    host->watched_ns = watched_ns;
    append_block(g_byte_array_set_size(host->survey, 0), note);
}

static void discard(void *own)
{
    gathering *state = own;
    g_hash_table_unref(state->by_name);
    g_ptr_array_unref(state->hosts);
    hd_path_roles_free(state->roles);
    g_free(state);
}

static void end(void *own, hd_merge *merge)
{
    const gathering *state = own;
    for (guint i = 0; i < state->hosts->len; i++) {
        const gathered_host *host = state->hosts->pdata[i];
        hd_host_write(merge->writer, merge->step, host->name, host->survey, host->processes);
    }
    discard(own);
}

const hd_part hd_part_placement = {.begin = begin,
                                   .add = add,
                                   .end = end,
                                   .sharing =
                                       &(const hd_sharing){.collect = collect, .discard = discard}};
