#include "core/job/snapshot_request.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/memory.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define SHORTEST_INTERVAL_NS (50 * HD_MILLISECOND)
#define INTERVAL_PER_RANK_NS (250 * HD_MICROSECOND)
#define LONGEST_WAIT_NS (60 * HD_SECOND)

/* Mapped, as the caller may be on a small signal stack. NULL without memory. */
static char *map_path(const char *folder, const char *name)
{
    char *path = hd_os_map(PATH_MAX);
    if (path)
        hd_format_into(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

static int open_note(int folder, const char *name)
{
    int file = hd_file_open_in(folder, name, HD_FILE_REWRITE);
    size_t length = (size_t)(hd_file_name(name) - name);
    char parent[HD_NOTE_NAME_BYTES] = {0};
    if (file != -ENOENT || length == 0 || length >= sizeof parent)
        return file;
    memcpy(parent, name, length);
    hd_folder_make_in(folder, parent);
    return hd_file_open_in(folder, name, HD_FILE_REWRITE);
}

bool hd_note_write(const char *folder, const char *name, const void *bytes, size_t size)
{
    int own = hd_folder_open_own(folder);
    if (own < 0)
        return false;
    int file = open_note(own, name);
    hd_file_close(own);
    if (file < 0)
        return false;
    bool written = size == 0 || hd_file_write_at(file, bytes, size, 0) >= 0;
    return hd_file_close(file) == 0 && written;
}

bool hd_note_read(const char *folder, const char *name, void *bytes, size_t size)
{
    char *path = map_path(folder, name), content[128];
    if (!path)
        return false;
    bool whole =
        hd_file_read_text(path, content, sizeof content) == (int)size && hd_folder_is_own(folder);
    hd_os_unmap(path, PATH_MAX);
    if (whole)
        memcpy(bytes, content, size);
    return whole;
}

void hd_note_remove(const char *folder, const char *name)
{
    char *path = map_path(folder, name);
    if (!path)
        return;
    hd_file_remove(path);
    hd_os_unmap(path, PATH_MAX);
}

void hd_note_name(const char *within, const hd_segment_header *process, char *name)
{
    hd_format_into(name, HD_NOTE_NAME_BYTES, "%s/on-%s/@%d-%" PRIx64 ".%x", within,
                   hd_file_name(process->host), process->pid, process->start_monotonic_ns,
                   hd_launch_tag_of(process));
}

typedef struct {
    const char *within, *host_folder;
    void (*visit)(const char *name, void *context);
    void *context;
} note_walk;

static void visit_in_host_folder(const char *name, void *context)
{
    const note_walk *walk = context;
    char path[HD_NOTE_NAME_BYTES];
    hd_format_into(path, sizeof path, "%s/%s", walk->host_folder, name);
    if (name[0] == '@')
        walk->visit(path, walk->context);
}

static void visit_entry(const char *name, void *context)
{
    note_walk *walk = context;
    if (name[0] == '@')
        walk->visit(name, walk->context);
    char *path = name[0] == '@' || name[0] == '.' ? NULL : map_path(walk->within, name);
    if (!path)
        return;
    walk->host_folder = name;
    hd_folder_each(path, visit_in_host_folder, walk);
    hd_os_unmap(path, PATH_MAX);
}

void hd_note_each(const char *within, void (*visit)(const char *name, void *context), void *context)
{
    hd_folder_each(within, visit_entry, &(note_walk){within, NULL, visit, context});
}

uint64_t hd_snapshot_request_interval_ns(int32_t ranks)
{
    return SHORTEST_INTERVAL_NS + (uint64_t)HD_MAX(ranks, 0) * INTERVAL_PER_RANK_NS;
}

/* The answers to one call. */
typedef struct {
    const char *folder;
    hd_snapshot_request call;
    int32_t count;
} answers;

static bool is_answer(const answers *to, const char *name)
{
    const char *tag = strrchr(hd_file_name(name), '.');
    if (!tag)
        return true;
    tag++;
    return hd_snapshot_request_reaches(to->call, (hd_launch_tag)hd_read_number(&tag, 16));
}

static void remove_answer(const char *name, void *to)
{
    if (is_answer(to, name))
        hd_note_remove(((answers *)to)->folder, name);
}

static void count_answer(const char *name, void *to)
{
    ((answers *)to)->count += is_answer(to, name);
}

hd_snapshot_request hd_snapshot_request_make(const char *folder, hd_request_reason reason,
                                             hd_launch_tag launch)
{
    /* Ranks that die together make the first call at once, and must keep each other's answers. */
    hd_snapshot_request call;
    bool is_first = !hd_note_read(folder, HD_FILE_REQUEST, &call, sizeof call) ||
                    (reason == HD_REQUEST_DEATH && !hd_snapshot_request_reaches(call, launch));
    if (!is_first && reason == HD_REQUEST_DEATH && call.reason == HD_REQUEST_DEATH &&
        call.token + HD_AFTERMATH_NS > hd_os_epoch_ns())
        return call;
    call = (hd_snapshot_request){.reason = reason, .launch = launch};
    char *within = is_first ? NULL : map_path(folder, HD_FOLDER_ANSWERS);
    if (within) {
        hd_note_each(within, remove_answer, &(answers){within, call, 0});
        hd_os_unmap(within, PATH_MAX);
    }
    call.token = hd_os_epoch_ns();
    hd_note_write(folder, HD_FILE_REQUEST, &call, sizeof call);
    return call;
}

static bool is_displaced(const char *folder, hd_snapshot_request call)
{
    hd_snapshot_request latest;
    return call.launch != HD_ALL_LAUNCHES &&
           hd_note_read(folder, HD_FILE_REQUEST, &latest, sizeof latest) &&
           !hd_snapshot_request_reaches(latest, call.launch);
}

void hd_snapshot_request_await(const char *folder, hd_snapshot_request call, int32_t expected,
                               uint64_t patience_ns)
{
    char *within = map_path(folder, HD_FOLDER_ANSWERS);
    if (!within)
        return;
    uint64_t interval_ns = hd_snapshot_request_interval_ns(expected), start_ns = hd_os_now_ns();
    uint64_t heard_ns = start_ns, standing_ns = start_ns;
    for (int32_t heard = 0;; hd_os_sleep(interval_ns / 8)) {
        answers so_far = {within, call, 0};
        hd_note_each(within, count_answer, &so_far);
        uint64_t now_ns = hd_os_now_ns();
        heard_ns = so_far.count > heard ? now_ns : heard_ns;
        heard = so_far.count;
        if (heard >= expected || now_ns - heard_ns > interval_ns + patience_ns ||
            now_ns - start_ns > LONGEST_WAIT_NS)
            break;
        /* The other launch's processes first get the time to hear their own call. */
        if (!is_displaced(folder, call))
            standing_ns = now_ns;
        else if (now_ns - standing_ns > 2 * interval_ns)
            hd_note_write(folder, HD_FILE_REQUEST, &call, sizeof call);
    }
    hd_os_unmap(within, PATH_MAX);
}
