#include "host/merge/launches.h"

#include "core/format/launch_note.h"
#include "core/job/run_folder.h"
#include "host/merge/index_entry.h"
#include "host/merge/spawns.h"
#include "host/model/id_map.h"
#include "host/model/job_step.h"
#include "host/util/reading.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    uint64_t id;                           /* the world of its ranks; 0 if it has no name */
    uint64_t start_epoch_ns, end_epoch_ns; /* the start is the launcher's, if that is known */
    int32_t ranks;
    GPtrArray *entries;
} launch;

typedef struct {
    GArray *launches;
    hd_id_map *by_id, *by_tag; /* to an index into `launches` plus 1 */
} census;

/* `command` may be NULL. */
static bool read_note(const char *folder, uint64_t id, hd_launch_note *note, char ***command,
                      GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/" HD_FOLDER_LAUNCHES "/%" PRIx64, folder, id);
    gsize size = 0;
    g_autofree char *bytes = hd_read_file_if_any(path, &size, error);
    if (!bytes || size <= sizeof *note)
        return false;
    memcpy(note, bytes, sizeof *note);
    if (!command)
        return true;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = bytes + sizeof *note; word < bytes + size; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    *command = g_strv_builder_end(words);
    return true;
}

static launch *launch_at(const census *seen, guint index)
{
    return &g_array_index(seen->launches, launch, index);
}

static void clear_launch(gpointer element)
{
    g_ptr_array_unref(((launch *)element)->entries);
}

static launch *add_launch(census *seen, uint64_t id, hd_launch_tag tag)
{
    launch added = {.id = id, .start_epoch_ns = UINT64_MAX, .entries = g_ptr_array_new()};
    g_array_append_val(seen->launches, added);
    hd_id_map_add(seen->by_id, id, 0, seen->launches->len);
    hd_id_map_add(seen->by_tag, tag, 0, seen->launches->len);
    return launch_at(seen, seen->launches->len - 1);
}

static launch *launch_of_rank(census *seen, const hd_index_entry *entry)
{
    uint32_t found = hd_id_map_find(seen->by_id, entry->world, 0);
    return found ? launch_at(seen, found - 1)
                 : add_launch(seen, entry->world, hd_launch_tag_of_id(entry->world));
}

/* If the tag names no launch, the parent is of the only one, or of one that was running. */
static launch *launch_of_spawned(census *seen, const hd_index_entry *entry)
{
    uint32_t found = seen->launches->len == 1 ? 1 : hd_id_map_find(seen->by_tag, entry->spawned, 0);
    for (guint i = 0; !found && i < seen->launches->len; i++) {
        if (launch_at(seen, i)->start_epoch_ns <= entry->start_epoch_ns &&
            entry->start_epoch_ns <= launch_at(seen, i)->end_epoch_ns)
            found = i + 1;
    }
    return found ? launch_at(seen, found - 1) : add_launch(seen, 0, entry->spawned);
}

static void add_members(census *seen, GPtrArray *entries, bool spawned)
{
    for (guint i = 0; i < entries->len; i++) {
        hd_index_entry *entry = entries->pdata[i];
        if (entry->rank == HD_NO_RANK || (entry->spawned != 0) != spawned)
            continue;
        launch *own = spawned ? launch_of_spawned(seen, entry) : launch_of_rank(seen, entry);
        g_ptr_array_add(own->entries, entry);
        own->start_epoch_ns = MIN(own->start_epoch_ns, entry->start_epoch_ns);
        own->end_epoch_ns = MAX(own->end_epoch_ns, entry->start_epoch_ns + entry->alive_ns);
        own->ranks = MAX(own->ranks, MAX(entry->ranks, entry->rank + 1));
    }
}

/* In a shell that srun started, every command has rank 0. Beside real launches these are no step.
 */
static void drop_surrounding_launch(census *seen)
{
    uint32_t found = hd_id_map_find(seen->by_id, 0, 0);
    const launch *around = found ? launch_at(seen, found - 1) : NULL;
    if (!around || around->ranks > 1 || seen->launches->len == 1)
        return;
    for (guint i = 0; i < around->entries->len; i++)
        ((hd_index_entry *)around->entries->pdata[i])->rank = HD_NO_RANK;
    g_array_remove_index(seen->launches, found - 1);
}

static int by_start(gconstpointer a, gconstpointer b)
{
    const launch *first = a, *second = b;
    if (first->start_epoch_ns != second->start_epoch_ns)
        return first->start_epoch_ns < second->start_epoch_ns ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

void hd_number_steps(GPtrArray *entries, const char *folder)
{
    g_autoptr(GArray) launches = g_array_new(FALSE, FALSE, sizeof(launch));
    g_array_set_clear_func(launches, clear_launch);
    g_autoptr(hd_id_map) by_id = hd_id_map_new();
    g_autoptr(hd_id_map) by_tag = hd_id_map_new();
    census seen = {launches, by_id, by_tag};
    add_members(&seen, entries, false);
    add_members(&seen, entries, true);
    drop_surrounding_launch(&seen);
    for (guint i = 0; launches->len > 1 && i < launches->len; i++) {
        hd_launch_note note;
        if (read_note(folder, launch_at(&seen, i)->id, &note, NULL, NULL))
            launch_at(&seen, i)->start_epoch_ns = note.start_epoch_ns;
    }
    g_array_sort(launches, by_start);
    for (guint i = 0; i < launches->len; i++) {
        GPtrArray *members = launch_at(&seen, i)->entries;
        for (guint j = 0; j < members->len; j++)
            ((hd_index_entry *)members->pdata[j])->step = i + 1;
        hd_number_spawned(members);
    }
}

static uint64_t since_start(const hd_job *job, uint64_t epoch_ns)
{
    return epoch_ns - MIN(epoch_ns, job->start_epoch_ns);
}

/* A step lasts as long as its launcher and all its processes, whatever their hosts' clocks say. */
static guint add_step(hd_job *job, hd_index_entry *const *entries, guint first, const char *folder,
                      GError **error)
{
    hd_launch_note note = {.start_epoch_ns = entries[first]->start_epoch_ns};
    g_auto(GStrv) command = NULL;
    read_note(folder, entries[first]->world, &note, &command, error);
    hd_job_step *step =
        hd_job_steps_add(job->steps, command ? command : (char *[]){entries[first]->program, NULL});
    step->first_process = first;
    step->start_ns = since_start(job, note.start_epoch_ns);
    if (note.end_epoch_ns)
        step->exit_status = (int)(note.exit_status & 0xff);
    uint64_t end_ns = since_start(job, note.end_epoch_ns);
    job->wall_ns = MAX(job->wall_ns, end_ns);
    guint next = first;
    for (; next < job->processes->len && entries[next]->step == entries[first]->step; next++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, next);
        step->start_ns = MIN(step->start_ns, process->start_ns);
        step->ranks = MAX(step->ranks, MAX(entries[next]->ranks, process->rank + 1));
        end_ns = MAX(end_ns, process->end_ns);
    }
    step->processes = next - first;
    step->wall_ns = end_ns - step->start_ns;
    return next;
}

bool hd_list_steps(hd_job *job, const GPtrArray *entries, const char *folder, GError **error)
{
    hd_index_entry *const *all = (hd_index_entry *const *)entries->pdata;
    guint counted = entries->len;
    while (counted > 0 && !all[counted - 1]->step)
        counted--;
    if (counted == 0 || all[counted - 1]->step == 1)
        return true;
    for (guint next = 0; next < counted && !*error;)
        next = add_step(job, all, next, folder, error);
    return !*error;
}
