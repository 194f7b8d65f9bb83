#include "core/job/live.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/format/crash.h"
#include "core/job/checkpoint.h"
#include "core/job/snapshot_request.h"
#include "core/os/clock.h"
#include "core/os/exiting.h"
#include "core/os/file.h"
#include "core/os/memory.h"
#include "core/os/task.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define NAME_PREFIX "heddle-%u-" /* with the user's id */
#define CREATING_TRIES 8
#define KEPT_NS (HD_SECOND * 3600 * 24 * HD_LIVE_KEPT_DAYS)
#define SCHEMA_VERSION_OFFSET 40 /* in the header of an SQLite file; big-endian */

typedef struct {
    const char *folder;
    const uint64_t *run_id; /* NULL for all runs */
    hd_live_visitor *visit;
    void *context;
    int error;
} search;

const char *hd_live_folder(const char *chosen)
{
    return chosen && *chosen ? chosen : hd_shared_memory_folder;
}

bool hd_live_path(const char *chosen, const hd_segment_header *identity, char *path,
                  size_t capacity)
{
    return hd_format_into(path, capacity, "%s/" NAME_PREFIX "%d-%" PRIx64 ".live",
                          hd_live_folder(chosen), hd_os_user(), identity->pid,
                          identity->start_monotonic_ns);
}

/* Until the file is locked, a sweep may take it for a dead process's, and remove it. */
int hd_live_create(const char *path)
{
    for (int tries = 0; tries < CREATING_TRIES; tries++) {
        int file = hd_file_open(path, HD_FILE_NEW);
        if (file < 0 || !hd_file_lock(file, true) || hd_file_describe(file).has_name)
            return file;
        hd_file_close(file);
    }
    return -ENOENT;
}

static bool has_header(hd_file_facts facts)
{
    return facts.stored >= sizeof(hd_segment_header) && facts.size >= sizeof(hd_segment_header);
}

static bool is_old(const hd_segment_header *header)
{
    return header->start_epoch_ns + header->alive_ns + KEPT_NS < hd_os_epoch_ns();
}

static const hd_segment_header *map(search *state, int file, size_t size)
{
    const hd_segment_header *header = hd_file_map_for_reading(file, size);
    if (!header)
        state->error = -ENOMEM;
    return header;
}

static bool is_of_run(search *state, int file)
{
    const hd_segment_header *header = map(state, file, sizeof *header);
    if (!header)
        return false;
    bool is_of_it = header->run_id == *state->run_id;
    hd_os_unmap((void *)header, sizeof *header);
    return is_of_it;
}

/* NULL if it has none yet. */
static const void *lifeline_of(const hd_live_segment *segment)
{
    const char *bytes = (const char *)segment->header;
    for (uint64_t at = sizeof *segment->header;
         at + sizeof(hd_block_header) + sizeof(hd_exit_record) <= segment->size;) {
        const hd_block_header *block = (const hd_block_header *)(bytes + at);
        size_t offset = at + sizeof *block + offsetof(hd_exit_record, lifeline);
        if (block->kind == HD_KIND_EXIT_RECORD)
            return bytes + offset;
        if (block->size == 0 || block->size > segment->size)
            break;
        at += block->size;
    }
    return NULL;
}

/* A live folder may be shared by mistake, on a file system whose locks stay on each host. */
static bool may_live_on_another_host(const hd_live_segment *segment)
{
    char host[sizeof segment->header->host];
    hd_os_host_name(host, sizeof host);
    const void *lifeline = lifeline_of(segment);
    return strcmp(host, segment->header->host) != 0 && lifeline && hd_lifeline_is_held(lifeline) &&
           !is_old(segment->header);
}

/* Only the used part is mapped: the whole file would not fit under a modest `ulimit -v`. */
static bool visit_segment(search *state, int file, uint64_t file_size, bool is_alive)
{
    const hd_segment_header *header = map(state, file, sizeof *header);
    if (!header)
        return false;
    hd_live_segment segment = {.size = header->used, .is_alive = is_alive};
    bool is_valid = hd_segment_header_is_valid(header) && segment.size <= file_size;
    /* A header that is written but not valid may be that of a later heddle. */
    bool may_go = !is_valid && !is_alive && is_old(header);
    hd_os_unmap((void *)header, sizeof *header);
    segment.header = is_valid ? map(state, file, segment.size) : NULL;
    if (segment.header) {
        segment.is_alive = is_alive || may_live_on_another_host(&segment);
        may_go = state->visit(&segment, state->context);
        hd_os_unmap((void *)segment.header, segment.size);
    }
    return may_go;
}

static hd_file_facts describe(search *state, int file)
{
    hd_file_facts facts = hd_file_describe(file);
    if (facts.error)
        state->error = facts.error;
    return facts;
}

/* Returns whether the file may go. */
static bool visit_open_file(search *state, int file)
{
    /* Whoever holds a dead segment's lock makes it seem alive, so none is taken without need. */
    hd_file_facts facts = describe(state, file);
    if (!facts.mine || (state->run_id && !(has_header(facts) && is_of_run(state, file))))
        return false;
    bool is_alive = !hd_file_lock(file, false);
    /* If it was removed meanwhile it is saved, and saving it again would empty that checkpoint
     * under the merge that reads it. */
    facts = describe(state, file);
    if (!facts.has_name)
        return false;
    /* Its maker was killed, or has yet to take the lock and will then make another. */
    if (!has_header(facts))
        return !is_alive;
    return visit_segment(state, file, facts.size, is_alive);
}

/* These errors say that there is nothing of this user's, and not that looking has failed. */
static bool means_absence(int error)
{
    return error == -ENOENT || error == -ENOTDIR || error == -EACCES || error == -ELOOP ||
           error == -ENXIO;
}

static bool names_own_segment(const char *name)
{
    char prefix[32];
    hd_format_into(prefix, sizeof prefix, NAME_PREFIX, hd_os_user());
    const char *suffix = strrchr(name, '.');
    return hd_starts_with(name, prefix) && suffix && strcmp(suffix, ".live") == 0;
}

static void visit_name(const char *name, void *context)
{
    search *state = context;
    char path[PATH_MAX];
    if (!names_own_segment(name))
        return;
    hd_format_into(path, sizeof path, "%s/%s", state->folder, name);
    int file = hd_file_open(path, HD_FILE_READ);
    if (file < 0) {
        state->error = means_absence(file) ? state->error : file;
        return;
    }
    if (visit_open_file(state, file))
        hd_file_remove(path);
    hd_file_close(file);
}

int hd_live_each(const char *chosen, uint64_t run_id, hd_live_visitor *visit, void *context)
{
    search state = {hd_live_folder(chosen), &run_id, visit, context, 0};
    int result = hd_folder_each(state.folder, visit_name, &state);
    return result < 0 && !means_absence(result) ? result : state.error;
}

typedef struct {
    const char *folder;
    const hd_segment_header *own;
    hd_mailbox_visitor *visit;
    void *context;
} mailbox_search;

static bool is_neighbour(const hd_segment_header *header, const hd_segment_header *own)
{
    const hd_block_header *first = (const hd_block_header *)(header + 1);
    return first->kind == HD_KIND_MAILBOX && hd_segment_header_is_valid(header) &&
           header->run_id == own->run_id && strcmp(header->host, own->host) == 0 &&
           (header->pid != own->pid || header->start_monotonic_ns != own->start_monotonic_ns);
}

static void visit_mailbox(const char *name, void *context)
{
    const mailbox_search *state = context;
    char path[PATH_MAX];
    if (!names_own_segment(name) ||
        !hd_format_into(path, sizeof path, "%s/%s", state->folder, name))
        return;
    int file = hd_file_open(path, HD_FILE_CHANGE);
    if (file < 0)
        return;
    hd_file_facts facts = hd_file_describe(file);
    bool is_backed = facts.mine && HD_MIN(facts.stored, facts.size) >= HD_SEGMENT_FIRST_BYTES;
    hd_segment_header *header =
        is_backed ? hd_file_map_for_changing(file, HD_SEGMENT_FIRST_BYTES) : NULL;
    hd_file_close(file);
    if (!header)
        return;
    hd_live_mailbox found = {header, (hd_mailbox *)((hd_block_header *)(header + 1) + 1)};
    if (!is_neighbour(header, state->own) || !state->visit(found, state->context))
        hd_live_mailbox_release(found);
}

void hd_live_each_mailbox(const char *chosen, const hd_segment_header *own,
                          hd_mailbox_visitor *visit, void *context)
{
    mailbox_search state = {hd_live_folder(chosen), own, visit, context};
    hd_folder_each(state.folder, visit_mailbox, &state);
}

void hd_live_mailbox_release(hd_live_mailbox kept)
{
    if (kept.header)
        hd_os_unmap((void *)kept.header, HD_SEGMENT_FIRST_BYTES);
}

/* The lifeline is cut before the launcher can learn of the death, and the lock is freed later. */
static bool witness(const hd_live_segment *segment, __attribute__((unused)) void *context)
{
    const hd_segment_header *header = segment->header;
    const void *lifeline = lifeline_of(segment);
    if (header->ending != HD_ENDING_UNSEEN || !lifeline || !hd_lifeline_is_cut(lifeline))
        return false;
    uint64_t struck_ns;
    if (hd_note_read(header->parts, HD_FILE_STRUCK, &struck_ns, sizeof struck_ns) &&
        struck_ns > header->start_epoch_ns)
        return false;
    char name[HD_NOTE_NAME_BYTES];
    hd_format_into(name, sizeof name, HD_FOLDER_KILLS "/%s-%d", header->host, header->pid);
    hd_note_write(header->parts, name, NULL, 0);
    hd_note_name(HD_FOLDER_HEARTBEATS, header, name);
    hd_note_remove(header->parts, name);
    return false;
}

void hd_live_witness_kills(const char *chosen, uint64_t run_id)
{
    hd_live_each(chosen, run_id, witness, NULL);
}

/* The recording REC lies beside the run's folder, REC.parts/<run id>. */
static bool recording_is_finished(const hd_segment_header *header)
{
    char path[sizeof header->parts];
    memcpy(path, header->parts, sizeof path);
    char *suffix = strrchr(path, '.');
    if (!suffix)
        return false;
    *suffix = '\0';
    unsigned char start[SCHEMA_VERSION_OFFSET + sizeof(uint32_t) + 1];
    if (hd_file_read_text(path, (char *)start, sizeof start) != sizeof start - 1)
        return false;
    uint32_t stamp = 0;
    for (size_t i = 0; i < sizeof stamp; i++)
        stamp = stamp << CHAR_BIT | start[SCHEMA_VERSION_OFFSET + i];
    return stamp == hd_finished_stamp(header->run_id);
}

/* `context` holds the latest run whose folder was not found, so that its other segments cost no
 * look at a shared file system. */
static bool salvage(const hd_live_segment *segment, void *context)
{
    uint64_t *kept_run_id = context;
    const hd_segment_header *header = segment->header;
    if (segment->is_alive || (header->run_id == *kept_run_id && !is_old(header)))
        return false;
    int result = hd_checkpoint_write(header, HD_SLOT_SALVAGED);
    if (result != -ENOENT)
        return result == 0;
    if (is_old(header) || recording_is_finished(header))
        return true;
    *kept_run_id = header->run_id;
    return false;
}

void hd_live_sweep(const char *chosen)
{
    uint64_t kept_run_id = 0;
    search state = {hd_live_folder(chosen), NULL, salvage, &kept_run_id, 0};
    hd_folder_each(state.folder, visit_name, &state);
}
