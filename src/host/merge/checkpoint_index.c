#include "host/merge/checkpoint_index.h"

#include "core/base/string_builder.h"
#include "core/job/live.h"
#include "core/job/run_folder.h"
#include "core/os/file.h"
#include "host/merge/folder.h"
#include "host/merge/launches.h"
#include "host/merge/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define DYING_TRIES 15
#define DYING_PAUSE_US 20000

typedef struct {
    hd_checkpoint_index *checkpoints;
    uint64_t run_id;
    const char *folder;
    const char *const *live_folders;
    GHashTable *by_identity; /* the path of a process's checkpoints, without their slot */
    GPtrArray *junk;         /* files that do not start as a checkpoint of the run */
} gathering;

static void clear_source(gpointer element)
{
    hd_index_source *source = element;
    g_free(source->path);
    g_clear_pointer(&source->copy, hd_segment_image_free);
}

static void free_entry(gpointer element)
{
    hd_index_entry *entry = element;
    if (!entry)
        return;
    g_free(entry->host);
    g_free(entry->program);
    g_array_unref(entry->sources);
    g_free(entry);
}

GPtrArray *hd_index_entries_new(void)
{
    return g_ptr_array_new_with_free_func(free_entry);
}

static GArray *new_sources(void)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(hd_index_source));
    g_array_set_clear_func(sources, clear_source);
    return sources;
}

void hd_index_entry_put(const hd_index_entry *entry, GByteArray *bytes)
{
    HD_BUFFER_PUT(bytes, *entry);
    hd_buffer_put_text(bytes, entry->host);
    hd_buffer_put_text(bytes, entry->program);
    hd_buffer_put_number(bytes, entry->sources->len);
    for (guint i = 0; i < entry->sources->len; i++) {
        const hd_index_source *source = &g_array_index(entry->sources, hd_index_source, i);
        HD_BUFFER_PUT(bytes, *source);
        if (source->copy)
            hd_buffer_put_block(bytes, hd_segment_image_header(source->copy),
                                hd_segment_image_header(source->copy)->used);
        else
            hd_buffer_put_text(bytes, source->path);
    }
}

hd_index_entry *hd_index_entry_take(hd_buffer *buffer)
{
    hd_index_entry *entry = g_memdup2(HD_BUFFER_TAKE(buffer, hd_index_entry), sizeof *entry);
    entry->host = g_strdup(hd_buffer_take_text(buffer));
    entry->program = g_strdup(hd_buffer_take_text(buffer));
    entry->sources = new_sources();
    for (uint64_t left = hd_buffer_take_number(buffer); left > 0; left--) {
        hd_index_source source = *HD_BUFFER_TAKE(buffer, hd_index_source);
        if (source.copy)
            source.copy = hd_segment_image_copy((const void *)hd_buffer_take_block(buffer).next);
        else
            source.path = g_strdup(hd_buffer_take_text(buffer));
        g_array_append_val(entry->sources, source);
    }
    return entry;
}

static hd_index_entry *entry_for(gathering *state, const hd_segment_header *header)
{
    g_autofree char *identity =
        g_strdup_printf("%s/" HD_PREFIX_CHECKPOINTS "%s/%d-%" PRIx64, state->folder,
                        hd_file_name(header->host), header->pid, header->start_monotonic_ns);
    hd_index_entry *entry = g_hash_table_lookup(state->by_identity, identity);
    if (entry)
        return entry;
    entry = g_new(hd_index_entry, 1);
    *entry = (hd_index_entry){.pid = header->pid,
                              .parent_pid = header->parent_pid,
                              .spawned = header->spawned,
                              .world = header->world,
                              .host = g_strdup(header->host),
                              .program = g_strdup(header->program),
                              .start_epoch_ns = header->start_epoch_ns,
                              .sources = new_sources()};
    g_hash_table_insert(state->by_identity, g_steal_pointer(&identity), entry);
    g_ptr_array_add(state->checkpoints->entries, entry);
    return entry;
}

/* What was salvaged is the segment at its process's death, whatever time it shows. */
static bool is_newer(const hd_index_source *first, const hd_index_source *second)
{
    bool by_slot = first->alive_ns == second->alive_ns || first->slot == HD_SLOT_SALVAGED ||
                   second->slot == HD_SLOT_SALVAGED;
    return by_slot ? first->slot > second->slot : first->alive_ns > second->alive_ns;
}

static void note_progress(hd_index_entry *entry, const hd_segment_header *header)
{
    entry->alive_ns = header->alive_ns;
    entry->bytes = header->used;
    entry->ending = header->ending <= HD_ENDING_SIGNAL ? header->ending : HD_ENDING_UNSEEN;
    entry->ending_signal = header->ending_signal;
}

static void add_source(gathering *state, const hd_segment_header *header, hd_index_source source)
{
    hd_index_entry *entry = entry_for(state, header);
    source.alive_ns = header->alive_ns;
    guint place = 0;
    while (place < entry->sources->len &&
           is_newer(&g_array_index(entry->sources, hd_index_source, place), &source))
        place++;
    g_array_insert_val(entry->sources, place, source);
    if (place > 0)
        return;
    entry->rank = header->rank >= 0 && header->rank < HD_RANKS_MAX ? header->rank : HD_NO_RANK;
    entry->ranks = header->ranks > 0 && header->ranks <= HD_RANKS_MAX ? header->ranks : 0;
    note_progress(entry, header);
}

/* A segment names the folder that it was started with. This one may be a copy, and that one then
 * needs the segment as well. */
static bool save_if_dead(const hd_live_segment *segment, void *context)
{
    gathering *state = context;
    const hd_segment_header *header = segment->header;
    state->checkpoints->has_living |= segment->is_alive;
    if (segment->is_alive || hd_checkpoint_write_to(state->folder, header, HD_SLOT_SALVAGED) != 0)
        return false;
    int result = strcmp(header->parts, state->folder) == 0
                     ? 0
                     : hd_checkpoint_write(header, HD_SLOT_SALVAGED);
    return result == 0 || (result == -ENOENT && !hd_folder_is_copy(state->folder));
}

static bool save_or_copy(const hd_live_segment *segment, void *context)
{
    gathering *state = context;
    if (save_if_dead(segment, state))
        return true;
    hd_segment_image *copy = hd_segment_image_copy_start(segment->header, segment->size);
    entry_for(state, hd_segment_image_header(copy))->is_living = segment->is_alive;
    state->checkpoints->has_unsaved |= !segment->is_alive;
    add_source(state, hd_segment_image_header(copy),
               (hd_index_source){.copy = copy,
                                 .slot = segment->is_alive ? HD_SLOT_ODD : HD_SLOT_SALVAGED});
    return false;
}

static void add_checkpoint(const char *path, const hd_segment_header *header, void *context)
{
    gathering *state = context;
    if (header && header->run_id == state->run_id)
        add_source(state, header,
                   (hd_index_source){.path = g_strdup(path), .slot = path[strlen(path) - 1]});
    else
        g_ptr_array_add(state->junk, g_strdup(path));
}

static bool has_its_end(const hd_index_entry *entry)
{
    hd_checkpoint_slot newest = g_array_index(entry->sources, hd_index_source, 0).slot;
    return newest == HD_SLOT_SALVAGED ||
           (newest == HD_SLOT_FINAL && entry->ending != HD_ENDING_EXEC);
}

/* A full disk can cut a checkpoint, and so can an exit while the monitor writes. That is no loss if
 * a later one is whole. */
static void count_unreadable(gathering *state)
{
    for (guint i = 0; i < state->junk->len; i++) {
        const char *path = g_ptr_array_index(state->junk, i);
        g_autofree char *identity = g_strndup(path, strlen(path) - strlen(".a"));
        const hd_index_entry *entry = g_hash_table_lookup(state->by_identity, identity);
        state->checkpoints->unreadable += !entry || !has_its_end(entry);
        g_autofree char *host_folder = g_path_get_dirname(path);
        if (!entry)
            g_ptr_array_add(state->checkpoints->hosts_of_unreadable,
                            g_strdup(hd_file_name(host_folder) + strlen(HD_PREFIX_CHECKPOINTS)));
    }
}

static int by_step_and_rank(gconstpointer a, gconstpointer b)
{
    const hd_index_entry *first = *(hd_index_entry *const *)a,
                         *second = *(hd_index_entry *const *)b;
    if (first->step != second->step)
        return first->step - 1 < second->step - 1 ? -1 : 1;
    if (first->rank != second->rank)
        return (uint32_t)first->rank < (uint32_t)second->rank ? -1 : 1;
    if (first->start_epoch_ns != second->start_epoch_ns)
        return first->start_epoch_ns < second->start_epoch_ns ? -1 : 1;
    return first->pid != second->pid ? (first->pid < second->pid ? -1 : 1)
                                     : strcmp(first->host, second->host);
}

/* A dead process seems alive too, while another run saves its segment. */
static void wait_for_dying(gathering *state)
{
    for (int tries = 0; tries < DYING_TRIES; tries++) {
        for (const char *const *live = state->live_folders; *live; live++)
            hd_live_each(*live, state->run_id, save_if_dead, state);
        if (!state->checkpoints->has_living)
            return;
        state->checkpoints->has_living = false;
        g_usleep(DYING_PAUSE_US);
    }
}

static bool add_segments(gathering *state, GError **error)
{
    for (const char *const *live = state->live_folders; *live; live++) {
        int result = hd_live_each(*live, state->run_id, save_or_copy, state);
        if (result < 0)
            return hd_fail(error, "cannot read the live data in %s: %s.", *live,
                           g_strerror(-result));
    }
    return true;
}

hd_checkpoint_index *hd_checkpoint_index_gather(const char *folder, uint64_t run_id)
{
    const char *own[] = {hd_live_folder(g_getenv(HD_VARIABLE_LIVE)), NULL};
    return hd_checkpoint_index_gather_by(NULL, folder, run_id, own);
}

hd_checkpoint_index *hd_checkpoint_index_gather_by(const hd_worker_pool *pool, const char *folder,
                                                   uint64_t run_id, const char *const *live_folders)
{
    hd_checkpoint_index *checkpoints = g_new(hd_checkpoint_index, 1);
    *checkpoints = (hd_checkpoint_index){
        .entries = hd_index_entries_new(),
        .pool = pool,
        .hosts_of_unreadable = g_ptr_array_new_with_free_func(g_free),
        .hosts_in_sight = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_hash_table_add(checkpoints->hosts_in_sight, g_strdup(g_get_host_name()));
    g_autoptr(GHashTable) by_identity =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) junk = g_ptr_array_new_with_free_func(g_free);
    gathering state = {checkpoints, run_id, folder, live_folders, by_identity, junk};
    wait_for_dying(&state);
    /* In this order a process that ends meanwhile is found in one place or the other. */
    if (add_segments(&state, &checkpoints->failure))
        hd_list_checkpoints(pool, folder, add_checkpoint, &state, &checkpoints->failure);
    count_unreadable(&state);
    hd_number_steps(checkpoints->entries, folder);
    g_ptr_array_sort(checkpoints->entries, by_step_and_rank);
    return checkpoints;
}

void hd_checkpoint_index_save(const char *folder, uint64_t run_id)
{
    hd_checkpoint_index unused = {0};
    hd_live_each(g_getenv(HD_VARIABLE_LIVE), run_id, save_if_dead,
                 &(gathering){.checkpoints = &unused, .folder = folder});
}

void hd_checkpoint_index_free(hd_checkpoint_index *checkpoints)
{
    g_ptr_array_unref(checkpoints->entries);
    g_ptr_array_unref(checkpoints->hosts_of_unreadable);
    g_hash_table_unref(checkpoints->hosts_in_sight);
    g_clear_error(&checkpoints->failure);
    g_free(checkpoints);
}

hd_segment_image *hd_checkpoint_index_read(const hd_index_entry *entry,
                                           const hd_index_source **source, GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (guint i = 0; i < entry->sources->len && !failure; i++) {
        hd_index_source *next = &g_array_index(entry->sources, hd_index_source, i);
        hd_segment_image *image = next->copy
                                      ? hd_segment_image_copy(hd_segment_image_header(next->copy))
                                      : hd_segment_image_read(next->path, next->proven, &failure);
        if (image && next->slot == HD_SLOT_FINAL)
            next->proven = hd_segment_image_header(image)->checksum;
        *source = next;
        if (image)
            return image;
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static bool pin(hd_index_entry *entry, const char *copy_path, GError **error)
{
    const hd_index_source *found;
    g_autoptr(hd_segment_image) image = hd_checkpoint_index_read(entry, &found, error);
    if (!image) {
        g_array_set_size(entry->sources, 0);
        return !*error;
    }
    guint place = (guint)(found - (const hd_index_source *)entry->sources->data);
    g_array_set_size(entry->sources, place + 1);
    g_array_remove_range(entry->sources, 0, place);
    hd_index_source *source = &g_array_index(entry->sources, hd_index_source, 0);
    const hd_segment_header *header = hd_segment_image_header(image);
    source->alive_ns = header->alive_ns;
    note_progress(entry, header);
    if (source->copy || source->slot >= HD_SLOT_FINAL)
        return true;
    g_free(source->path);
    source->path = g_strdup(copy_path);
    return g_file_set_contents_full(copy_path, (const char *)header, (gssize)header->used,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}

bool hd_checkpoint_index_pin(hd_checkpoint_index *checkpoints, const char *scratch, GError **error)
{
    g_autoptr(GError) failure = NULL;
    for (guint i = 0; i < checkpoints->entries->len; i++) {
        g_autofree char *copy_path = g_strdup_printf("%s/%u", scratch, i);
        if (!pin(g_ptr_array_index(checkpoints->entries, i), copy_path, &failure))
            return hd_fail(error, "%s", failure->message);
    }
    return true;
}

void hd_checkpoint_index_read_ahead(const hd_index_entry *entry)
{
    const char *path =
        entry->sources->len ? g_array_index(entry->sources, hd_index_source, 0).path : NULL;
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return;
#ifdef POSIX_FADV_WILLNEED
    posix_fadvise(file, 0, 0, POSIX_FADV_WILLNEED);
#endif
    close(file);
}

static bool let_go(G_GNUC_UNUSED const hd_live_segment *segment, G_GNUC_UNUSED void *context)
{
    return true;
}

void hd_checkpoint_index_release(const char *live_folder, uint64_t run_id)
{
    hd_live_each(live_folder, run_id, let_go, NULL);
}
