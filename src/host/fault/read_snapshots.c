#include "host/fault/read_snapshots.h"

#include "core/job/run_folder.h"
#include "core/os/exiting.h"
#include "host/memory/history.h"
#include "host/merge/checkpoint_index.h"
#include "host/symbols/demangle.h"
#include "host/symbols/largest_array.h"

#include <heddle/mpi_tool.h>
#include <string.h>

static const void *only_record(hd_segment_image *image, uint32_t kind, uint32_t owner, size_t size)
{
    hd_records table = hd_segment_image_table(image, kind, owner, size);
    return table.count ? table.records : NULL;
}

static const hd_stack_record *stack_of(hd_segment_image *image, uint32_t owner)
{
    const hd_stack_record *stack = only_record(image, HD_KIND_STACK, owner, sizeof *stack);
    return stack && stack->fresh && stack->depth <= HD_STACK_FRAMES ? stack : NULL;
}

static hd_id name_stack(hd_naming *naming, hd_paths *paths, const hd_stack_record *stack)
{
    hd_id path = stack->root == HD_NODE_ROOT ? 0 : hd_naming_path(naming, stack->root);
    for (uint32_t i = 0; i < stack->depth; i++) {
        if (i == HD_STACK_OUTER_FRAMES && stack->omitted) {
            g_autofree char *name = g_strdup_printf("[%u more frames]", stack->omitted);
            path = hd_paths_extend(paths, path, HD_FRAME_MARKER, name);
        }
        path = hd_naming_extend(naming, path, stack->frames[i]);
    }
    return path;
}

/* An MPI call's frame is innermost unless MPI has called the program or a tool. */
static bool is_in_callback(const hd_paths *paths, hd_id path)
{
    const hd_function *function = hd_path_function(paths, path);
    if (!*function->module && function->marker != HD_MARKER_NO_MODULE)
        return false;
    /* A frame with a module is that of a call that heddle did not intercept. */
    for (; path && (function->kind != HD_FRAME_MPI || *function->module);
         function = hd_path_function(paths, path))
        path = hd_paths_path(paths, path)->parent;
    return path != 0;
}

static bool has_python(const hd_paths *paths, hd_id path)
{
    while (path && hd_path_function(paths, path)->kind != HD_FRAME_PYTHON)
        path = hd_paths_path(paths, path)->parent;
    return path != 0;
}

static void read_threads(hd_process_snapshot *snapshot, hd_segment_image *image, hd_naming *naming,
                         hd_paths *paths)
{
    hd_records threads =
        hd_segment_image_table(image, HD_KIND_THREAD, HD_OWNER_PROCESS, sizeof(hd_thread_record));
    for (uint32_t number = 0; number < threads.count; number++) {
        const hd_thread_record *record = (const hd_thread_record *)threads.records + number;
        if ((record->flags & (HD_THREAD_ALIVE | HD_THREAD_MPI_HELPER)) != HD_THREAD_ALIVE)
            continue;
        const hd_stack_record *stack = stack_of(image, number);
        const hd_wait_record *wait = only_record(image, HD_KIND_WAIT, number, sizeof *wait);
        hd_thread_snapshot thread = {.number = number,
                                     .tid = record->tid,
                                     .fresh = stack,
                                     .wait = wait ? *wait : (hd_wait_record){0}};
        const hd_obstacle_record *obstacle =
            only_record(image, HD_KIND_OBSTACLE, number, sizeof *obstacle);
        if (obstacle && obstacle->kind < HD_OBSTACLE_COUNT) {
            thread.obstacle = obstacle->kind;
            thread.descriptor = obstacle->descriptor;
            thread.file = g_intern_string(hd_segment_image_text(image, obstacle->file));
        }
        if (stack)
            thread.path = name_stack(naming, paths, stack);
        else if (record->last_path)
            thread.path = hd_naming_path(naming, record->last_path);
        thread.in_callback = stack && is_in_callback(paths, thread.path);
        snapshot->waits_in_mpi |= record->last_state == HD_STATE_MPI ||
                                  hd_path_function(paths, thread.path)->kind == HD_FRAME_MPI;
        thread.runs_python = has_python(paths, thread.path);
        if (thread.wait.function >= HEDDLE_MPI_FUNCTIONS || thread.wait.doing >= HD_DOING_COUNT)
            thread.wait = (hd_wait_record){0};
        g_array_append_val(snapshot->threads, thread);
    }
}

static void read_calls(hd_process_snapshot *snapshot, hd_segment_image *image, hd_naming *naming,
                       uint32_t thread)
{
    const hd_recent_record *ring = only_record(image, HD_KIND_RECENT, thread, sizeof *ring);
    for (uint32_t age = 0; ring && age < HD_RECENT_CALLS; age++) {
        hd_snapshot_call entry = {.call = ring->calls[(ring->latest - age) % HD_RECENT_CALLS]};
        if (!entry.call.repeats || entry.call.function >= HEDDLE_MPI_FUNCTIONS)
            break;
        entry.site = entry.call.frame ? hd_naming_extend(naming, 0, entry.call.frame) : 0;
        g_array_append_val(snapshot->calls, entry);
    }
}

static void read_crash(hd_process_snapshot *snapshot, hd_segment_image *image, hd_naming *naming,
                       hd_paths *paths)
{
    const hd_crash *crash = &snapshot->exit_record.crash;
    const hd_stack_record *stack = stack_of(image, HD_OWNER_PROCESS);
    snapshot->crash_path = stack ? name_stack(naming, paths, stack) : 0;
    if (crash->message)
        snapshot->message = g_strstrip(g_strdup(hd_segment_image_text(image, crash->message)));
    if (crash->exception) {
        const char *type = hd_segment_image_text(image, crash->exception);
        g_autofree char *symbol = g_strconcat("_ZTS", type + (*type == '*'), NULL);
        g_autofree char *name = hd_demangle(symbol);
        const char *lead = "typeinfo name for ";
        snapshot->exception =
            g_strdup(name && g_str_has_prefix(name, lead) ? name + strlen(lead) : type);
    }
    read_calls(snapshot, image, naming, crash->thread);
}

static hd_script_end read_script_end(hd_segment_image *image, hd_naming *naming, hd_paths *paths)
{
    const hd_script_end_record *end =
        only_record(image, HD_KIND_SCRIPT_END, HD_OWNER_PROCESS, sizeof *end);
    if (!end || (end->kind != HD_CRASH_SCRIPT_EXCEPTION && end->kind != HD_CRASH_SCRIPT_EXIT) ||
        end->stack.depth > HD_STACK_FRAMES)
        return (hd_script_end){0};
    return (hd_script_end){end->kind, end->epoch_ns, name_stack(naming, paths, &end->stack),
                           g_strdup(hd_segment_image_text(image, end->exception)),
                           g_strdup(hd_segment_image_text(image, end->message))};
}

static hd_id path_of(hd_naming *naming, hd_node_id node)
{
    return node == HD_NODE_ROOT ? 0 : hd_naming_path(naming, node);
}

static hd_overflow name_overflow(const hd_overflow_record *record, hd_naming *naming)
{
    hd_overflow overflow = {.record = *record};
    hd_symbol_file *file = record->largest ? hd_naming_file(naming, record->largest) : NULL;
    if (!file)
        return overflow;
    hd_local_array array =
        hd_largest_array(file, hd_frame_offset(record->largest), record->frame_bytes);
    overflow.largest = hd_naming_extend(naming, 0, record->largest);
    overflow.array = g_intern_string(array.name);
    overflow.array_line = array.line;
    return overflow;
}

#define CLUE(type, kind) ((const type *)only_record(image, kind, HD_OWNER_PROCESS, sizeof(type)))

static void read_clues(hd_process_snapshot *snapshot, hd_segment_image *image, hd_naming *naming)
{
    const hd_overflow_record *overflow = CLUE(hd_overflow_record, HD_KIND_OVERFLOW);
    if (overflow)
        snapshot->overflow = name_overflow(overflow, naming);
    const hd_shortage_record *shortage = CLUE(hd_shortage_record, HD_KIND_SHORTAGE);
    if (shortage && shortage->resource < HD_RESOURCE_COUNT)
        snapshot->shortage = (hd_shortage){
            *shortage, path_of(naming, shortage->made_at), path_of(naming, shortage->refused_at),
            shortage->file ? g_intern_string(hd_segment_image_text(image, shortage->file)) : NULL};
    const hd_pulse_record *pulse = CLUE(hd_pulse_record, HD_KIND_PULSE);
    snapshot->has_pulse = pulse;
    snapshot->pulse = pulse ? *pulse : (hd_pulse_record){0};
    const hd_fork_record *fork = CLUE(hd_fork_record, HD_KIND_FORK);
    if (fork && hd_snapshot_is_alive(snapshot)) {
        snapshot->lost_threads = fork->lost_threads;
        snapshot->fork_path = path_of(naming, fork->path);
    }
    hd_records kills =
        hd_segment_image_table(image, HD_KIND_KILLS, HD_OWNER_PROCESS, sizeof(hd_kill_record));
    const hd_kill_record *sent = kills.records;
    for (uint32_t i = 0; i < kills.count && sent[i].target; i++)
        g_array_append_val(snapshot->kills, sent[i]);
}

static void read_waits(hd_process_snapshot *snapshot, hd_segment_image *image, hd_naming *naming)
{
    hd_records table = hd_segment_image_table(image, HD_KIND_OPERATION, HD_OWNER_PROCESS,
                                              sizeof(hd_operation_record));
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_operation_record *operation = (const hd_operation_record *)table.records + i;
        if (operation->active && operation->function < HEDDLE_MPI_FUNCTIONS)
            g_array_append_vals(snapshot->operations, operation, 1);
    }
    table =
        hd_segment_image_table(image, HD_KIND_MEMBER, HD_OWNER_PROCESS, sizeof(hd_member_record));
    for (uint32_t i = 0; i < table.count; i++) {
        hd_snapshot_comm comm = {.member = ((const hd_member_record *)table.records)[i]};
        comm.made_at = comm.member.made_at ? hd_naming_extend(naming, 0, comm.member.made_at) : 0;
        if (comm.member.comm)
            g_array_append_val(snapshot->comms, comm);
    }
    table =
        hd_segment_image_table(image, HD_KIND_CHANNEL, HD_OWNER_PROCESS, sizeof(hd_channel_record));
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_channel_record *channel = (const hd_channel_record *)table.records + i;
        if (channel->comm)
            g_array_append_vals(snapshot->channels, channel, 1);
    }
}

/* The record ends with a mutex of the system that wrote it. Only its first word is ever read. */
static hd_exit_record read_exit_record(hd_segment_image *image)
{
    static const size_t mutex_sizes[] = {sizeof(pthread_mutex_t), 40 /* Linux on x86-64 */,
                                         48 /* on aarch64 */, 64 /* macOS */};
    hd_exit_record exit_record = {0};
    const size_t before = offsetof(hd_exit_record, lifeline);
    for (size_t i = 0; i < G_N_ELEMENTS(mutex_sizes); i++) {
        const void *found =
            only_record(image, HD_KIND_EXIT_RECORD, HD_OWNER_PROCESS, before + mutex_sizes[i]);
        if (found)
            memcpy(&exit_record, found, before + sizeof(uint32_t));
    }
    return exit_record;
}

hd_process_snapshot *hd_process_snapshot_read(GPtrArray *snapshots, hd_segment_image *image,
                                              hd_naming *naming, hd_paths *paths)
{
    const hd_segment_header *header = hd_segment_image_header(image);
    hd_process_snapshot *snapshot =
        hd_process_snapshots_add(snapshots, CLAMP(header->rank, 0, HD_RANKS_MAX), header->pid);
    snapshot->ranks = header->ranks;
    snapshot->parent_pid = header->parent_pid;
    snapshot->world = header->world;
    snapshot->host = g_strdup(header->host);
    snapshot->program = g_strdup(header->program);
    snapshot->start_epoch_ns = header->start_epoch_ns;
    snapshot->end_epoch_ns = header->start_epoch_ns + header->alive_ns;
    snapshot->resident_bytes = header->resident_bytes;
    snapshot->ending = header->ending;
    snapshot->ending_signal = header->ending_signal;
    snapshot->exit_record = read_exit_record(image);
    snapshot->was_killed =
        header->ending == HD_ENDING_UNSEEN && hd_lifeline_is_cut(&snapshot->exit_record.lifeline);
    snapshot->script_end = read_script_end(image, naming, paths);
    read_clues(snapshot, image, naming);

    if (snapshot->exit_record.crash.kind)
        read_crash(snapshot, image, naming, paths);
    else if (snapshot->was_killed)
        read_calls(snapshot, image, naming, 0);
    if (snapshot->exit_record.snapshot_epoch_ns || header->ending == HD_ENDING_UNSEEN) {
        read_threads(snapshot, image, naming, paths);
        snapshot->memory = hd_last_memory_read(image, naming, paths);
    }
    snapshot->resident_bytes = MAX(snapshot->resident_bytes, snapshot->memory.resident_bytes);
    return snapshot;
}

void hd_process_snapshots_read_witnesses(const GPtrArray *snapshots, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, HD_FOLDER_KILLS, NULL);
    g_autoptr(GDir) notes = g_dir_open(path, 0, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *name; notes && (name = g_dir_read_name(notes));)
        g_hash_table_add(names, g_strdup(name));
    for (guint i = 0; notes && i < snapshots->len; i++) {
        hd_process_snapshot *snapshot = snapshots->pdata[i];
        g_autofree char *name = g_strdup_printf("%s-%d", snapshot->host, snapshot->pid);
        snapshot->was_outlived = snapshot->was_killed && g_hash_table_contains(names, name);
    }
}

GPtrArray *hd_process_snapshots_gather(const char *folder, uint64_t run_id, hd_launch_tag launch,
                                       hd_job *job)
{
    g_autoptr(hd_checkpoint_index) checkpoints = hd_checkpoint_index_gather(folder, run_id);
    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    hd_symbols_use_copies(symbols, folder);
    g_autoptr(hd_naming) naming = hd_naming_new(job, symbols);
    GPtrArray *snapshots = hd_process_snapshots_new();
    bool has_ranks = false;
    for (guint i = 0; i < checkpoints->entries->len; i++) {
        const hd_index_entry *entry = g_ptr_array_index(checkpoints->entries, i);
        const hd_index_source *source;
        if (launch != HD_ALL_LAUNCHES && launch != hd_checkpoint_index_launch_of(entry))
            continue;
        has_ranks |= entry->rank != HD_NO_RANK;
        g_autoptr(hd_segment_image) image = has_ranks && entry->rank == HD_NO_RANK
                                                ? NULL
                                                : hd_checkpoint_index_read(entry, &source, NULL);
        if (!image)
            continue;
        hd_naming_use(naming, image);
        read_waits(hd_process_snapshot_read(snapshots, image, naming, job->paths), image, naming);
    }
    hd_process_snapshots_read_witnesses(snapshots, folder);
    return snapshots;
}
